import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import type { Run } from '../context/run';

/** What Spec Kit, Kiro, OpenSpec and their like keep beside a list of tasks. */
const SPEC_FILE =
  /^(spec|plan|design|requirements|research|data-model|quickstart|proposal|context)\.md$/i;
const SPEC_FOLDER = /^(contracts|specs)$/;

/**
 * Copies of the approved plan and of the spec files beside it. A worktree lacks those that are not
 * committed, and an agent must have no cause to look in the user's checkout.
 */
export function planDocuments(run: Run): string[] {
  const { planCopy, spec } = run.state;
  const folder = join(run.folder, 'documents', parse(planCopy).name);
  const plan = join(folder, basename(spec.planFile));
  if (!existsSync(plan)) {
    const beside = dirname(spec.planFile);
    const stem = parse(spec.planFile).name.replace(/-(plan|implementation|tasks)$/, '');
    const isSpec = (name: string) =>
      SPEC_FILE.test(name) ||
      [`${stem}-design.md`, `${stem}-spec.md`].includes(name) ||
      (SPEC_FOLDER.test(name) && beside !== spec.checkout && basename(plan) === 'tasks.md');
    mkdirSync(folder, { recursive: true });
    for (const name of existsSync(beside) ? readdirSync(beside).filter(isSpec) : []) {
      const from = join(beside, name);
      if (from === spec.planFile || !existsSync(from)) continue;
      cpSync(from, join(folder, name), { recursive: true, dereference: true });
    }
    writeFileSync(plan, run.planText);
  }
  const others = readdirSync(folder).map((name) => join(folder, name));
  return [plan, ...others.filter((path) => path !== plan)];
}
