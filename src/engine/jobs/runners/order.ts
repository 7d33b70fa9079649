// All that goes into a container besides the commits: nothing else of the user's does.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import type { Git } from '../../git/git';
import type { Job } from '../job';
import { INSIDE, patternFor } from './layout';
import { folderInside } from './mirror';
import type { Clone, Files } from './protocol';

const textOf = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : '');

/** The file at `source`, or all the files below it, to be written at `path`. */
function filesAt(source: string, path: string): Files {
  const stats = statSync(source, { throwIfNoEntry: false });
  if (stats?.isFile())
    return { [path]: { base64: readFileSync(source, 'base64'), mode: stats.mode } };
  const names = stats?.isDirectory() ? readdirSync(source) : [];
  return all(names.map((name) => filesAt(join(source, name), `${path}/${name}`)));
}

const all = (lists: Files[]): Files =>
  Object.fromEntries(lists.flatMap(Object.entries<Files[string]>));

/** The included files come from the checkout: in a worktree, an agent could have left a link. */
export const includedFiles = (checkout: string, paths: string[]) =>
  all(paths.map((path) => filesAt(join(checkout, path), path)));

export async function cloneOf(git: Git, commonDir: string, included: Files): Promise<Clone> {
  const [identity, ownRules] = await Promise.all([
    git.run(['var', 'GIT_AUTHOR_IDENT']),
    git.ask(['config', '--path', 'core.excludesFile']),
  ]);
  const [, name = '', email = ''] = /^(.*) <(.*)>/.exec(identity) ?? [];
  const settings = process.env.XDG_CONFIG_HOME || join(homedir(), '.config');
  const rules = [ownRules ?? join(settings, 'git', 'ignore'), join(commonDir, 'info', 'exclude')];
  return {
    config: { 'user.name': name, 'user.email': email, 'gc.auto': '0' },
    exclude: [...rules.map(textOf), ...Object.keys(included).map(patternFor), ''].join('\n'),
    shallow: textOf(join(commonDir, 'shallow')),
  };
}

/** The job with the container's paths, and the files that its prompt names. */
export function jobInside(job: Job, sent: { given: Record<string, string>; included: Files }) {
  // The engine knows more secrets than the container was given, and must not hand it those.
  const texts = [
    ...Object.values(sent.given),
    ...Object.values(sent.included).map(({ base64 }) => Buffer.from(base64, 'base64')),
  ];
  const secrets = job.secrets?.filter((secret) => texts.some((text) => text.includes(secret)));
  const inside = { ...job, folder: folderInside(job.folder), cwd: INSIDE.worktree, secrets };
  const { work } = job;
  if (work.kind !== 'agent') return { job: inside, readable: {} };

  const copies = (work.readable ?? []).map((source, at) => ({
    source,
    path: `${at}/${basename(source)}`,
  }));
  const moves = [
    ...copies.map(({ source, path }) => [source, `${INSIDE.readable}/${path}`] as const),
    [job.cwd, INSIDE.worktree] as const,
  ].sort(([a], [b]) => b.length - a.length);
  const moved = (text: string) =>
    moves.reduce((rest, [from, to]) => rest.replaceAll(from, to), text);
  inside.work = {
    ...work,
    prompt: moved(work.prompt),
    resume: work.resume && { ...work.resume, message: moved(work.resume.message) },
    readable: work.readable?.map(moved),
  };
  return { job: inside, readable: all(copies.map(({ source, path }) => filesAt(source, path))) };
}
