import { acpAgent } from './acp/agent';

export const goose = acpAgent({
  title: 'Goose',
  program: 'goose',
  acp: ['acp'],
  login: 'run `goose` and set up a provider',
  ambiguous: true,
});
