// The API's entry for runs, and for everything else that uses git or starts a process.
export type { AdviceRequest } from '../advice/ask';
export type { AgentInfo } from '../agents/agent';
export type { Command, TaskCommand } from '../run/core/activity';
export type { ErrorType, Finding, WaitReason } from '../run/core/events.generated';
export type { ResumeChoices } from '../run/core/resume';
export type { Overrides, RunSpec, RunTask } from '../run/core/spec';
export type { HaltReason, PullRequest, RunStatus } from '../run/core/state';
export type { TaskStatus } from '../run/core/task';
export { adviseOnEdges, adviseOnMode, advisorIn, type ModeAdvice } from '../run/operations/advise';
export {
  addProposedTasks,
  proposeAmendment,
  type AmendmentProposal,
} from '../run/operations/amend';
export { withOffer } from '../run/proposing/offers';
export { driveInBackground } from '../run/operations/background';
export { isWaiting, viewsOf } from '../run/operations/wait';
export {
  draftPlan,
  type DraftOptions,
  type DraftProgress,
  type DraftResult,
} from '../run/operations/draft-plan';
export { doctor } from '../run/operations/doctor';
export { collectGarbage, forceUnlock } from '../run/operations/gc';
export {
  commandsOf,
  describeValue,
  filesOfInit,
  offersInit,
  proposeInit,
  tryInit,
  without,
  writeInit,
  type InitProposal,
} from '../run/operations/init';
export { deleteMergedBranch, switchToBranch, type MergeResult } from '../run/operations/merge';
export { openPullRequest } from '../run/operations/open-pull-request';
export { containerShell, openTask, whyNotOpened } from '../run/operations/open-task';
export { propose, voidedBy } from '../run/operations/propose';
export { acceptDroppedEdits, readConflict, resolveFile } from '../run/operations/resolve';
export { unchosenDrops as droppedEditsIn } from '../run/conflicts/dropped-edits';
export { proposeResume } from '../run/operations/resume';
export { haltedRunOf, stateFolder, unmergedRunOf } from '../run/operations/runs';
export { createSample } from '../run/operations/sample';
export { steer } from '../run/operations/steer';
export type { Tried } from '../run/setting-up/trial';
export { attention, describeWait, lacksLogin } from '../run/view/attention';
export {
  fileAt,
  landedCommits,
  taskChanges,
  unseenChanges,
  type FileChange,
  type Version,
} from '../run/operations/changes';
export { authorOfLine } from '../run/landing/history';
export {
  BASE_CONFLICT,
  type ConflictView,
  type ConflictFile,
  type Resolution,
} from '../run/view/conflict';
export {
  capTokensOffer,
  describeProposal,
  describeSetupOffer,
  describeSpeedUp,
  withLandedDone,
} from '../run/view/describe-proposal';
export { baseStatus } from '../run/view/base';
export { breakdown, canMerge, needsPerson, nextSteps } from '../run/view/next-steps';
export { doneCount, timeAtWork } from '../run/view/progress';
export type { Offer, Proposal, ResumeProposal } from '../run/view/proposal';
export { runNotes } from '../run/view/report';
export type { RunHandle, RunView, SavedWork, TaskView } from '../run/view/run-view';
export { hasEdits, logSize, runFoldersIn, runJson, viewOfFolder } from '../run/view/runs';
export { quoteCommand } from '../platform/shell';
export { refuseFromJob } from '../run/storage/runs';
export * from './lifecycle';
