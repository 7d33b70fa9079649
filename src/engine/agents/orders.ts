import type { Job } from './job';

/** Goes to a supervisor as one line on its stdin, so the environment never touches the disk. */
export interface Order {
  job: Job;
  engineEnv: NodeJS.ProcessEnv;
}

/** A supervisor's answers, one character each: it has the job; it is ready for another. */
export const TAKEN = 't';
export const FREE = 'f';
