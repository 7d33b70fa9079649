import { readFileSync, statSync } from 'node:fs';

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW|CREDENTIAL/i;
const ASSIGNMENT =
  /^\s*(?:export\s+)?[^\s=#]+\s*=\s*(?:"([^"]*)"|'([^']*)'|(.*?)(?:\s+#.*)?)\s*$/gm;
/** Hiding `1` or `true` everywhere would leave nothing to read. */
const SHORTEST = 6;
const LARGEST_FILE = 1 << 20;

/** Keeps the values of keys out of what the engine writes down. */
export class Secrets {
  private readonly values = new Set<string>();

  constructor() {
    for (const [name, value] of Object.entries(process.env)) {
      if (SECRET_NAME.test(name)) this.add(value);
    }
  }

  /** Learns the values in a file of `NAME=value` lines, such as `.env`. */
  learn(file: string): void {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > LARGEST_FILE) return;
    for (const [, ...forms] of readFileSync(file, 'utf8').matchAll(ASSIGNMENT)) {
      for (const line of forms.join('').split(/\r?\n/)) this.add(line);
    }
  }

  /** Longest first, since one may hold another. */
  all(): string[] {
    return [...this.values].sort((a, b) => b.length - a.length);
  }

  hide(text: string): string {
    return this.all().reduce((hidden, value) => hidden.replaceAll(value, '[hidden]'), text);
  }

  private add(value = ''): void {
    if (value.length >= SHORTEST) this.values.add(value);
  }
}
