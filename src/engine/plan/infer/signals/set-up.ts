import type { Signal, Subject } from '../evidence';

const SET_UP =
  /\b(set[ -]?up|scaffold\w*|bootstrap\w*|skeleton|framework|boilerplate|initiali[sz]e|pre-?flight|prerequisites?|foundations?|establish|install|(add|update|upgrade)\b.{0,40}\bdependenc(y|ies)|(create|make)\b.{0,30}\b(branch|worktree|project|package|crate|workspace|structure))\b|初始化|脚手架|セットアップ/i;
const MANIFEST = /(^|\/)(package\.json|Cargo\.toml|go\.mod|pyproject\.toml|pom\.xml|Gemfile)$/;

const setsUp = ({ task, index, creates, writes }: Subject) =>
  SET_UP.test(task.name) ||
  /^0\b/.test(task.id) ||
  (index === 0 && /\bbaseline\b/i.test(task.name)) ||
  (index === 0 ? writes : creates).some((path) => MANIFEST.test(path));

/** Every task waits for the set-up tasks before it, which keep their own order. */
export const setUp: Signal = function* (subjects) {
  let need: Subject | undefined;
  for (const subject of subjects) {
    if (need) yield { subject, need, reason: 'follows set-up' };
    if (setsUp(subject)) need = subject;
  }
};
