// What was said about a task over all its turns, for the people and the agents who review it.
import { excerpt } from '../../base/words';
import { GO_ON } from '../core/messages';
import type { Message, TaskState } from '../core/task';

const LABELS = {
  done: 'The agent reported',
  question: 'The agent asked',
  blocked: 'The agent was blocked',
  user: 'The user said',
  review: 'The reviewer asked for changes',
  final_review: 'The final review asked for changes',
};

export interface Remark {
  kind: keyof typeof LABELS;
  text: string;
}

const LONGEST_REMARK = 4000;

export const labelOf = ({ kind }: Remark) => LABELS[kind];

/** The agent's reports, the user's messages and the reviewers' requests, oldest first. */
export function remarksOf({ task, turns }: TaskState): Remark[] {
  const remarks = turns.flatMap(({ told, reply }): Remark[] => {
    const { report, answer } = reply ?? {};
    // A script's output is a log, but the last message of an agent with a model is meant for a person.
    const text = report?.message ?? (task.mustReport && report ? answer : undefined);
    return [
      ...told.flatMap(remarkIn),
      ...(text && report ? [{ kind: report.task_status, text }] : []),
    ];
  });
  return remarks.map(({ kind, text }) => ({ kind, text: excerpt(text, LONGEST_REMARK) }));
}

/** What a person or a reviewer asked for in a message, without Planloom's own words. */
export function remarkIn({ cause, text }: Message): Remark[] {
  if (cause === 'user') return text === GO_ON ? [] : [{ kind: cause, text }];
  if (cause !== 'review' && cause !== 'final_review') return [];
  // The findings are a list, between an introduction and a closing paragraph.
  return [{ kind: cause, text: /^- [^]*(?=\n\n)/m.exec(text)?.[0] ?? text }];
}
