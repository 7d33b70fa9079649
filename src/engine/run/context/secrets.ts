import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { parse } from 'dotenv';
import { hideFromLog } from '../../base/log';
import { hider, secretsIn } from '../../base/secrets';
import { credentialsIn, passwordIn } from './credentials';

/** `.env`, `.env.local`, `prod.env`, `.envrc`, `.dev.vars`, `.npmrc`, `secrets.toml` and the like. */
const SETTINGS_FILE = /(^|\.)env(rc)?($|\.)|vars$|^\.npmrc$|^\.?(secret|credential)s?($|\.)/i;
const SOURCE_FILE = /\.([cm]?[jt]sx?|py|rb|go|map|example|sample|template|dist)$/;
/** Hiding `1` or `true` everywhere would leave nothing to read. */
const SHORTEST = 6;
const LARGEST_FILE = 1 << 20;

/** A value that opens something, unlike a port or a host name. */
export interface Credential {
  value: string;
  /** Says which it is without giving it away. */
  label: string;
}

/** Line by line, less the armour that all PEM keys share. */
const linesOf = (value: string) =>
  value.split(/\r?\n/).filter((line) => line.length >= SHORTEST && !/^-----.*-----$/.test(line));

/** The settings as `dotenv` reads them, and as a shell does, for which `a#b` holds no comment. */
function settingsIn(file: string): [string, string][] {
  const bytes = readFileSync(file);
  // Windows PowerShell writes UTF-16, and `.npmrc` puts a registry before a name.
  const text = bytes.toString(bytes[0] === 0xff ? 'utf16le' : 'utf8').replace(/^\/\/\S*:_/gm, '_');
  const forShell = Object.entries(parse(text.replace(/(?<=[^\s"'`])#/g, '\0')));
  return [
    ...Object.entries(parse(text)),
    ...forShell.map(([name, value]): [string, string] => [name, value.replaceAll('\0', '#')]),
  ];
}

/** Keeps the values of `.env` files, and of the environment's keys, out of what the engine writes. */
export class Secrets {
  private readonly values = new Set<string>();
  private readonly labels = new Map<string, string>();

  /** `own` gives the run's paths and branches, in which nothing is ever hidden. */
  constructor(private readonly own: () => string[] = () => []) {
    for (const [name, value = ''] of Object.entries(process.env)) {
      if (secretsIn({ [name]: value }).length > 0) this.add(name, value, `$${name}`);
      else if (passwordIn(value)) this.add(`${name}_PASSWORD`, passwordIn(value), `$${name}`);
    }
  }

  /** Learns the values in a file of `NAME=value` lines, if its name says that it is one. */
  learn(file: string): void {
    const fileName = basename(file);
    if (!SETTINGS_FILE.test(fileName) || SOURCE_FILE.test(fileName)) return;
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > LARGEST_FILE) return;
    for (const [name, value] of settingsIn(file)) {
      // The project's name or its folder is no secret.
      if (!file.includes(value)) this.add(name, value, `${name} in ${fileName}`);
    }
  }

  all(): string[] {
    return [...this.values];
  }

  credentials(): Credential[] {
    return [...this.labels].map(([value, label]) => ({ value, label }));
  }

  /** For text that quotes a program's output. */
  hide(text: string): string {
    return hider(this.values, this.own())(text);
  }

  /** For Planloom's own words and commands, in which a plain setting can occur only by chance. */
  hideCredentials(text: string): string {
    return hider(this.labels.keys(), this.own())(text);
  }

  private add(name: string, value: string, label: string): void {
    const lines = [value, passwordIn(value)].flatMap(linesOf);
    for (const line of lines) this.values.add(line);
    hideFromLog(lines);
    for (const line of credentialsIn(name, value).flatMap(linesOf)) this.labels.set(line, label);
  }
}
