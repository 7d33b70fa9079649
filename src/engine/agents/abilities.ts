import { listOf } from '../base/words';
import type { AgentSettings } from '../plan/config/config';
import type { AgentWork } from './agent';

export type Abilities = Required<NonNullable<AgentSettings['abilities']>>;
type Ability = keyof Abilities;

const DEFAULTS: Abilities = { read: true, web: true, mcp: true, skills: true, network: false };
/** The web and an MCP server can both change things, which a review must not. */
const IN_A_REVIEW = { web: false, mcp: false, skills: false, network: false };

export const abilitiesOf = ({ settings, access }: Pick<AgentWork, 'settings' | 'access'>) => ({
  ...DEFAULTS,
  ...settings.abilities,
  ...(access === 'read-only' && IN_A_REVIEW),
});

const NAMES: Record<Ability, string> = {
  read: 'reading outside its worktree',
  web: 'web pages',
  mcp: 'your MCP servers',
  skills: 'your skills',
  network: 'the network in its commands',
};

/** For the proposal: what an agent will lack, and what it keeps although the config says no. */
export function describeAbilities(settings: AgentSettings, fixed: Partial<Abilities>): string[] {
  const has = { ...abilitiesOf({ settings, access: 'edit' }), ...fixed };
  const named = (test: (ability: Ability) => boolean) =>
    (Object.keys(NAMES) as Ability[]).filter(test).map((ability) => NAMES[ability]);
  const lacked = named((ability) => !has[ability]);
  const kept = named((ability) => has[ability] && settings.abilities?.[ability] === false);
  return [
    ...(lacked.length > 0 ? [`It will lack ${listOf(lacked)}.`] : []),
    ...(kept.length > 0 ? [`Planloom cannot take ${listOf(kept)} away from it.`] : []),
  ];
}
