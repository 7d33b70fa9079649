export type Queue = <T>(operation: () => Promise<T>) => Promise<T>;

/** Runs operations one at a time, in the order given. One that fails does not stop the rest. */
export function createQueue(): Queue {
  let last: Promise<unknown> = Promise.resolve();
  return (operation) => {
    const result = last.then(operation);
    last = result.catch(() => undefined);
    return result;
  };
}
