/**
 * Returns a function that says whether a value differs, as JSON, from the one that it was given
 * last. A live run announces a change several times a second, and each redraw is a message to the
 * window, so a view sends only what is new.
 */
export function changeDetector() {
  let last: string | undefined;
  return (value: unknown) => {
    const before = last;
    last = JSON.stringify(value);
    return last !== before;
  };
}
