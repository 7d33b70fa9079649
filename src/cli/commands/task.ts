import { send, type SteerOptions } from '../steer';

const DONE = {
  accept: 'is accepted',
  retry: 'starts again, with its work saved',
  stop: 'is stopped, with its work kept',
  skip: 'is left out',
};

export const tellTask = (task: string, words: string[], options: SteerOptions) =>
  send({ kind: 'tell', task, text: words.join(' ') }, `Task ${task} has your message.`, options);

export const commandFor = (kind: keyof typeof DONE) => (task: string, options: SteerOptions) =>
  send({ kind, task }, `Task ${task} ${DONE[kind]}.`, options);
