import type { Plan } from '../plan';

export const EMPTY_PLAN: Plan = {
  text: '',
  format: 'markdown',
  isPlan: true,
  title: undefined,
  tasks: [],
  groups: [],
  shared: [],
  executionModeSection: undefined,
  diagnostics: [],
};
