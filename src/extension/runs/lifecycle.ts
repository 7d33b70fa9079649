import * as vscode from 'vscode';
import { logFailure } from '../../engine/api/log';
import { approveResume, proposeResume, type RunHandle, type RunView } from '../../engine/api/runs';
import { approve } from '../approval/gate';
import { inBackground } from '../background';
import { announceConflict } from '../conflicts/review';
import { showingErrors } from '../errors';
import { ownRuns } from '../remembered';
import type { Services } from '../services';
import { announceEnd, offerResume } from './notifications';
import { findUnresolved } from './resume';

const inConflict = ({ tasks }: RunView) => tasks.filter(({ state }) => state === 'conflict');

/** Announces the conflicts and the end of a run that this window drives. */
function follow(services: Services, handle: RunHandle) {
  const own = ownRuns(services.context);
  own.add(handle.run);
  inBackground('Revealing the run', services.tree.reveal({ run: handle.run }));

  let known = inConflict(handle.view());
  let announced = false;
  function announce(view: RunView, task = inConflict(view)[0]) {
    announced = true;
    if (task) void showingErrors(() => announceConflict(services, { view, task }));
  }
  // A conflict is shown at once, while the other agents finish.
  const listener = services.runs.onDidChange(() => {
    const view = services.runs.get(handle.run) ?? handle.view();
    const fresh = inConflict(view).find(({ id }) => !known.some((task) => task.id === id));
    known = inConflict(view);
    if (fresh) announce(view, fresh);
  });

  handle.finished
    .finally(() => {
      listener.dispose();
      own.remove(handle.run);
    })
    .then((view) => {
      if (view.halt?.reason !== 'conflict') return announceEnd(view);
      if (!announced) announce(view);
    })
    // The store shows the user a failure of the run itself.
    .catch(logFailure(`Following run ${handle.run}`));
}

/** Resumes a run that a reload cut off. It asks first only where the run needs a decision. */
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

/** Follows the runs that this window drives, and picks up those it drove before a reload. */
export function driveRuns(services: Services) {
  const { runs, context } = services;
  const own = ownRuns(context);
  const left = new Set(own.list());

  return vscode.Disposable.from(
    runs.onDidAdopt((handle) => {
      left.delete(handle.run);
      follow(services, handle);
    }),
    runs.onDidChange(() => {
      for (const run of left) {
        const view = runs.get(run);
        // The window's last extension host may not have gone yet.
        if (view?.status === 'running') continue;
        left.delete(run);
        own.remove(run);
        if (view?.halt?.reason === 'crashed') void showingErrors(() => pickUp(services, view));
      }
    }),
  );
}
