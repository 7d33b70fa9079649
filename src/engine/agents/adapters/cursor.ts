import { acpAgent } from './acp/agent';

export const cursor = acpAgent({
  title: 'Cursor',
  program: 'cursor-agent',
  acp: ['acp'],
  login: 'run `cursor-agent` and sign in',
});
