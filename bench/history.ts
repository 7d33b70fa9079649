// A history is a public plan, with the commits that an agent really made for each of its tasks.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isTestFile } from '../src/engine/plan/infer/mentioned-paths';
import { readCorpus } from '../test/support/corpus';
import { unticked } from './annotate-measures';

interface Recorded {
  repo: string;
  plan: string;
  planCommit: string;
  base: string;
  tasks: {
    id: string;
    seconds: number;
    /** Its work is the diff between these two commits. */
    from: string;
    to: string;
    /** The earlier tasks without which that diff does not apply. */
    edits: string[];
    /** The earlier tasks whose new names or files it uses. */
    uses: string[];
  }[];
}

export type History = ReturnType<typeof openHistory>;

const PROGRAM = /\.([cm]?[jt]sx?|gd|go|java|kt|php|py|rb|rs|svelte|swift|vue)$/;

/** The lines that say something, in a form that ignores spacing. */
export const significantLines = (text: string) =>
  text
    .split('\n')
    .map((line) => line.trim().split(/\s+/).join(' '))
    .filter((line) => line.replace(/\W/g, '').length >= 4);

/** `clones` holds a clone of each repository, named `owner+name`. They are only read. */
export const historiesIn = (clones: string, only: string) =>
  (JSON.parse(readCorpus('histories.json')) as Recorded[])
    .filter(({ repo, plan }) => `${repo} ${plan}`.includes(only))
    .map((each) => openHistory(each, clones));

function openHistory(recorded: Recorded, clones: string) {
  const folder = resolve(clones, recorded.repo.replace('/', '+'));
  const gitFolder = [join(folder, '.git'), join(folder, 'repo'), folder].find((path) =>
    existsSync(join(path, 'objects')),
  );
  if (!gitFolder) throw new Error(`Clone ${recorded.repo} into ${folder} first.`);
  const git = (...args: string[]) =>
    execFileSync('git', ['--git-dir', gitFolder, ...args], {
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });
  return {
    ...recorded,
    gitFolder,
    git,
    text: () => unticked(git('show', `${recorded.planCommit}:${recorded.plan}`)),

    /** What a task really wrote: its new programs, and the lines that it added outside tests. */
    workOf({ from, to }: Recorded['tasks'][number]) {
      const [created, added]: [Record<string, string>, Record<string, string[]>] = [{}, {}];
      const changes = git('diff', '--name-status', '--no-renames', '-z', from, to);
      for (const [, status, path] of changes.matchAll(/(\w)\0([^\0]+)\0/g)) {
        if (!PROGRAM.test(path) || !'AM'.includes(status)) continue;
        const after = git('show', `${to}:${path}`);
        if (status === 'A') created[path] = after;
        if (isTestFile(path)) continue;
        const old = new Set(status === 'A' ? [] : significantLines(git('show', `${from}:${path}`)));
        added[path] = significantLines(after).filter((line) => !old.has(line));
      }
      return { created, added };
    },
  };
}

/** By task id, every task that it really depended on, directly or through others. */
export function realNeedsIn({ tasks }: History): Map<string, string[]> {
  const needs = new Map<string, string[]>();
  for (const { id, edits, uses } of tasks) {
    const direct = [...edits, ...uses].filter((need) => needs.has(need));
    needs.set(id, [...new Set(direct.flatMap((need) => [need, ...needs.get(need)]))]);
  }
  return needs;
}
