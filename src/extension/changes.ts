import { logFailure } from '../engine/api/log';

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

/**
 * Redraws on request, but only a pause after the previous redraw has finished. A busy extension host
 * reads a remote window's replies slowly. At a fixed rate they would pile up, and the tree's rows,
 * which need replies, would freeze while the status bar, which needs none, kept changing.
 */
export class Pacer {
  private state: 'idle' | 'due' | 'drawing' | 'due again' | 'disposed' = 'idle';
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly pauseMs: number,
    private readonly redraw: () => PromiseLike<unknown>,
  ) {}

  request() {
    if (this.state === 'drawing') this.state = 'due again';
    if (this.state !== 'idle') return;
    this.state = 'due';
    this.timer = setTimeout(() => {
      this.state = 'drawing';
      void new Promise((resolve) => resolve(this.redraw()))
        .catch(logFailure('Redrawing'))
        .then(() => this.finish());
    }, this.pauseMs);
  }

  dispose() {
    this.state = 'disposed';
    clearTimeout(this.timer);
  }

  private finish() {
    if (this.state === 'disposed') return;
    const isDue = this.state === 'due again';
    this.state = 'idle';
    if (isDue) this.request();
  }
}
