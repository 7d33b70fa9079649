import { acpAgent } from './acp/agent';

export const copilot = acpAgent({
  title: 'Copilot CLI',
  program: 'copilot',
  acp: ['--acp'],
  install: 'with `npm install -g @github/copilot`',
  login: 'run `copilot` and sign in',
  ambiguous: true,
});
