// The library: the part of the API that docs/library.md documents. The build bundles the
// declarations of these exports into one file, which refers to no other package.
import { logIfDebugging } from './api/log';

export { Refusal, type Fix, type Problem, type Span } from './api/basics';
export { checkPlan, computeEffectiveConcurrency } from './api/plans';
export type {
  AgentSettings,
  ConcurrencyLimits,
  Config,
  Critique,
  Edge,
  Isolation,
  Mode,
  PlanCheck,
  Workstream,
} from './api/plans';
export {
  amendRun,
  cancelRun,
  draftPlan,
  exportRun,
  importRun,
  listRuns,
  mergeRun,
  proposeRun,
  resumeRun,
  runScheduler,
  showRun,
  steerRun,
  waitForRun,
} from './api/runs';
export type {
  AgentInfo,
  AmendOptions,
  Command,
  DriveOptions,
  DraftOptions,
  DraftProgress,
  DraftResult,
  ErrorType,
  Finding,
  FollowOptions,
  HaltReason,
  ListOptions,
  MergeOptions,
  MergeResult,
  Overrides,
  Proposal,
  PullRequest,
  ResumeOptions,
  RunAddress,
  RunSpec,
  RunStatus,
  RunTask,
  RunView,
  SavedWork,
  SchedulerOptions,
  SteerOptions,
  TaskCommand,
  TaskStatus,
  TaskView,
  WaitOptions,
  WaitReason,
} from './api/runs';

logIfDebugging();
