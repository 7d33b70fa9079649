import { send, type SteerOptions } from '../steer';

export default (run: string | undefined, options: SteerOptions) =>
  send({ kind: 'pause' }, 'The run pauses once the tasks in flight have landed.', {
    ...options,
    run,
  });
