import * as vscode from 'vscode';
import { approveResume, proposeResume, type RunView } from '../../engine/api/runs';
import { approve } from '../approval/gate';
import { inBackground } from '../background';
import { announceConflict } from '../conflicts/review';
import { showingErrors } from '../errors';
import { ownRuns } from '../remembered';
import type { Services } from '../services';
import { announceEnd, offerResume } from './notifications';
import { findUnresolved } from './resume';

const inConflict = ({ tasks }: RunView) => tasks.filter(({ state }) => state === 'conflict');

/**
 * Announces the conflicts and the end of a run that was started in this window. After a reload, a
 * background process drives it.
 */
async function follow(services: Services, first: RunView) {
  const { runs, tree, context } = services;
  const { run } = first;
  const own = ownRuns(context);
  own.add(run);
  if (first.status === 'running') inBackground('Revealing the run', tree.reveal({ run }));
  let known = inConflict(first);
  let announced = false;
  function announce(view: RunView, task = inConflict(view)[0]) {
    announced = true;
    if (task) void showingErrors(() => announceConflict(services, { view, task }));
  }
  // A conflict is shown at once, while the other agents finish.
  const listener = runs.onDidChange(() => {
    const view = runs.get(run) ?? first;
    const fresh = inConflict(view).find(({ id }) => !known.some((task) => task.id === id));
    known = inConflict(view);
    if (fresh) announce(view, fresh);
  });
  const ended = runs.handleOf(run)?.finished ?? runs.whenHalted(run).then(() => runs.get(run));
  const view = await ended.finally(() => void listener.dispose());
  // Cancelling removes a run from `ownRuns`, so a cancelled run is not resumed automatically.
  const isStillWanted = own.list().includes(run);
  own.remove(run);
  if (!view) return;
  if (view.halt?.reason === 'crashed') {
    if (isStillWanted) await showingErrors(() => pickUp(services, view));
  } else if (view.halt?.reason !== 'conflict') await announceEnd(view);
  else if (!announced) announce(view);
}

/** Resumes a run whose process has died. It asks first only where the run needs a decision. */
async function pickUp(services: Services, view: RunView) {
  const proposal = await proposeResume(view.spec.checkout, view.run);
  if (proposal.changed) return offerResume(view, 'its plan or config has changed');
  if (proposal.interrupted.length) return offerResume(view, 'tasks were interrupted');
  const task = await findUnresolved(services, proposal);
  if (task) return announceConflict(services, { view, task });
  if (proposal.failed.length && !view.spec.config.planloom.keepGoing) {
    return offerResume(view, 'a task has failed');
  }
  const start = await approveResume(proposal, {}, approve);
  if (start) services.runs.adopt(await start());
}

/** Follows the runs that this window starts, and those that it left running when it last closed. */
export function driveRuns(services: Services) {
  const { runs, context } = services;
  const own = ownRuns(context);
  const left = new Set(own.list());
  // Errors are only logged here, because `RunStore` already shows a failure of the run itself.
  const start = (view: RunView) =>
    inBackground(`Following run ${view.run}`, follow(services, view));
  return vscode.Disposable.from(
    runs.onDidAdopt((handle) => {
      left.delete(handle.run);
      start(handle.view());
    }),
    runs.onDidChange(() => {
      for (const run of left) {
        const view = runs.get(run);
        if (view) start(view);
        else own.remove(run);
      }
      left.clear();
    }),
  );
}
