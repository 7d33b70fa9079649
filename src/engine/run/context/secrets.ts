import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { hideFromLog } from '../../base/log';
import { HIDDEN, secretsIn } from '../../base/secrets';

/** `.env`, `.env.local`, `prod.env`, `.envrc`, `.dev.vars`, `.npmrc`, `secrets.toml` and the like. */
const SETTINGS_FILE = /(^|\.)env(rc)?($|\.)|vars$|^\.npmrc$|^\.?(secret|credential)s?($|\.)/i;
const SOURCE_FILE = /\.([cm]?[jt]sx?|py|rb|go|map|example|sample|template|dist)$/;
const ASSIGNMENT =
  /^\s*(?:export\s+)?([^\s=#]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?))(?:[ \t]+#.*)?[ \t]*$/gm;
const CREDENTIAL_NAME = /SECRET|PASSW|(KEY|TOKEN|PASS|PASSPHRASE|PWD|SALT)(_?\d+)?$/i;
const PLAIN_NAME =
  /(^|_)(PORT|HOST(NAME)?|DOMAIN|ORIGINS?|UR[IL]|ENDPOINT|REGION|BUCKET|ENV|MODE|MODEL|LEVEL|NAME|USER(NAME)?|EMAIL|FROM|DIR|PATH|FILE|VERSION|TZ|TIMEZONE|LANG|LOCALE|OPTIONS|DEBUG|DRIVER|PROVIDER|TITLE)S?$/i;
/** Words, a number, or a path. */
const PLAIN_VALUE = /^([A-Z]?[a-z]+( [A-Z]?[a-z]+)*|[\d.]+|\.{0,2}\/[\w./-]*)$/;
/** A bundler puts these in the page that it builds. */
const PUBLISHED_NAME = /^(NEXT_|EXPO_|NUXT_)?PUBLIC_/;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@/;
const RANDOM_LOOKING = /(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}/i;
/** Hiding `1` or `true` everywhere would leave nothing to read. */
const SHORTEST = 6;
const LARGEST_FILE = 1 << 20;

/** A value that opens something, unlike a port or a host name. */
export interface Credential {
  value: string;
  /** Says which it is without giving it away. */
  label: string;
}

const passwordIn = (url: string) => URL_PASSWORD.exec(url)?.[1] ?? '';

/** In doubt it does. But code must be free to hold `development` or `us-east-1`. */
const mayOpenSomething = (name: string, value: string) =>
  !PUBLISHED_NAME.test(name) &&
  (CREDENTIAL_NAME.test(name) ||
    RANDOM_LOOKING.test(value) ||
    !(PLAIN_NAME.test(name) || PLAIN_VALUE.test(value)));

/** Keeps the values of `.env` files, and of the environment's keys, out of what the engine writes. */
export class Secrets {
  private readonly values = new Set<string>();
  private readonly labels = new Map<string, string>();

  constructor() {
    for (const [name, value = ''] of Object.entries(process.env)) {
      this.add(passwordIn(value), `$${name}`, true);
      for (const secret of secretsIn({ [name]: value })) this.add(secret, `$${name}`, true);
    }
  }

  /** Learns the values in a file of `NAME=value` lines, if its name says that it is one. */
  learn(file: string): void {
    const fileName = basename(file);
    if (!SETTINGS_FILE.test(fileName) || SOURCE_FILE.test(fileName)) return;
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > LARGEST_FILE) return;
    for (const [, name = '', ...forms] of readFileSync(file, 'utf8').matchAll(ASSIGNMENT)) {
      const [value, label] = [forms.join(''), `${name} in ${fileName}`];
      // Often the project's name. Hiding that would break each command that a report gives.
      if (file.includes(value)) continue;
      this.add(value, label, mayOpenSomething(name, value));
      this.add(passwordIn(value), label, true);
    }
  }

  /** Longest first, since one may hold another. */
  all(): string[] {
    return [...this.values].sort((a, b) => b.length - a.length);
  }

  credentials(): Credential[] {
    return this.all().flatMap((value) => {
      const label = this.labels.get(value);
      return label ? { value, label } : [];
    });
  }

  hide(text: string): string {
    return this.all().reduce((hidden, value) => hidden.replaceAll(value, HIDDEN), text);
  }

  /** Line by line, less the armour that all PEM keys share. */
  private add(value: string, label: string, isCredential: boolean): void {
    for (const line of value.split(/\r?\n/)) {
      if (line.length < SHORTEST || /^-----[A-Z ]+-----$/.test(line)) continue;
      this.values.add(line);
      hideFromLog([line]);
      if (isCredential) this.labels.set(line, label);
    }
  }
}
