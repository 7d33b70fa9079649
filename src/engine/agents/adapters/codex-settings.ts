import { existsSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { parse } from 'smol-toml';
import { fieldsOf, type Fields } from '../../base/json';
import { abilitiesOf } from '../abilities';
import type { AgentJob } from '../agent';

/** What Planloom overrides of Codex's settings for one job. None of it is saved. */
export function settingsFor({ cwd, work }: AgentJob, home: string): string[] {
  const { web, mcp, network } = abilitiesOf(work);
  const user = readConfig(home);
  const trust = Object.entries(fieldsOf(user.projects))
    .filter(([project]) => `${cwd}${sep}`.startsWith(`${project}${sep}`))
    .map(([, project]) => fieldsOf(project).trust_level);
  // Codex loads a project's own settings only if it is trusted. The user's "no" stands.
  const loadsProject = !trust.includes('untrusted') && (mcp || trust.includes('trusted'));
  const project = loadsProject ? readConfig(join(cwd, '.codex')) : {};
  const servers = Object.entries({
    ...fieldsOf(user.mcp_servers),
    ...fieldsOf(project.mcp_servers),
  })
    // With nobody to ask, a call that needs approval fails.
    .filter(([, server]) => !mcp || !fieldsOf(server).default_tools_approval_mode)
    .map(
      ([name]) =>
        `${quoted(name)}={${mcp ? 'default_tools_approval_mode="approve"' : 'enabled=false'}}`,
    );
  return [
    'approval_policy=never',
    // Sub-agents would spend out of the cap's sight. Which key removes them depends on the model.
    ...['features.multi_agent=false', 'agents.enabled=false'],
    // On Windows a sandbox must be chosen, or else nothing can be written. This one needs no set-up.
    !fieldsOf(user.windows).sandbox && 'windows.sandbox=unelevated',
    Object.keys(project).length > 0 && `projects={${quoted(cwd)}={trust_level="trusted"}}`,
    servers.length > 0 && `mcp_servers={${servers.join(',')}}`,
    !web && 'web_search=disabled',
    work.settings.abilities?.network !== undefined &&
      `sandbox_workspace_write.network_access=${network}`,
  ].filter((setting) => setting !== false);
}

const quoted = (key: string) => JSON.stringify(key);

function readConfig(folder: string): Fields {
  const file = join(folder, 'config.toml');
  try {
    return existsSync(file) ? parse(readFileSync(file, 'utf8')) : {};
  } catch (error) {
    throw new Error(`Codex's settings in ${file} cannot be read. ${String(error)}`, {
      cause: error,
    });
  }
}
