import { buildPrompt } from '../../agents/prompt';
import { launch, type JobSite } from '../context/jobs';
import type { Run } from '../context/run';
import { needsOf } from '../core/state';
import { agentJob } from '../storage/paths';

export function launchAgent(run: Run, site: JobSite, capUSD: number | null): Promise<void> {
  const { state, config } = run;
  const { task, lastFailure } = site.task;
  const sharedWorktree = task.isolation === 'in-process';
  const prompt = buildPrompt({
    planText: run.planText,
    shared: state.spec.shared,
    task,
    scope: state.spec.workstreams.find(({ id }) => id === task.workstream)?.scope ?? null,
    landed: needsOf(state, site.task).map((need) => ({
      id: need.task.id,
      name: need.task.name,
      files: need.completed?.changed_files ?? [],
    })),
    sharedWorktree,
    failure: lastFailure?.message,
  });
  return launch(run, site, {
    folder: agentJob(run.folder, site.task),
    capUSD,
    work: {
      kind: 'agent',
      agent: task.agent,
      settings: config.planloom.agents[task.agent] ?? {},
      prompt,
      role: task.role,
      scripts: task.scripts,
      writes: task.writes,
      access: sharedWorktree ? 'no-git' : 'edit',
    },
  });
}
