import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { parse } from 'dotenv';
import { hideFromLog } from '../../base/log';
import { hider, secretsIn } from '../../base/secrets';

// Decides which settings are credentials. Committed code may contain the value of any other
// setting.

/** Matches a name that ends like `DB_PASSWORD` or `apiToken`, but not `TOKEN_HEADER`. */
const SECRET_NAME =
  /(SECRET(_?KEY(_BASE)?)?|PASS(WORD|WD|PHRASE)?|_PWD|TOKEN|SALT|(API|ACCESS|AUTH|PRIVATE|SIGNING|ENCRYPTION|MASTER)_?KEY)(_?\d+)?$/i;
/** A name that ends in `KEY` is often no secret, as in `SORT_KEY`, so its value is examined too. */
const KEY_NAME = /KEY(_?\d+)?$/i;
const PUBLISHED_NAME = /(^|_)(PUBLIC|PUBLISHABLE|ANON|SITE_?KEY)(_|$)/i;
/** Names of identifiers, whose values look random but grant no access. */
const IDENTIFIER_NAME =
  /(^|_)(ID|SID|UUID|SHA\d*|HASH|DIGEST|COMMIT|REV(ISION)?|VERSION|ADDRESS|ARN|IMAGE|MODEL|HOST(NAME)?|DOMAIN|BUCKET|NAME|PATH|DIR|FILE)S?$/i;

/** The prefixes that providers give their keys. */
const ISSUED =
  /^(sk-|[sr]k_(live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AKIA|AIza|SG\.)[\w.-]{10,}$/;
const RANDOM = /(?=[a-z]*\d[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}|[\da-f]{8}(-[\da-f]{4}){3}-/i;
const PLACE = /^(\w+:\/\/|[.~]{0,2}\/[\w./-]*$|[a-z]:\\)/i;
const URL_PARTS = /:\/\/([^\s/:@]*):([^\s/@]+)@/;
const URL_START = /^\w+:\/\/[^/?]*/;
/** Matches a placeholder such as `${OTHER}` or `<your key>`. */
const TEMPLATE = /^(\$\{.*\}|\$[A-Z_]+|\$\(.*\)|<.*>)$/;

/** Words that development passwords and placeholders are commonly made of. */
const STOCK_WORDS = (
  'a access admin api app auth change changeit default demo dev development django do dummy elastic ' +
  'example fake for goes guest here in insecure is jwt key keycloak local localhost mariadb me minio ' +
  'mock mongo mongodb my mysql none not null only pass password placeholder please postgres ' +
  'postgresql prod production rabbitmq redis replace root sample secret secure session sk some string ' +
  'strong super test testing this to todo token undefined unsafe use user value very wordpress x your'
).split(' ');
const SHORTEST_PASSWORD = 8;

/**
 * Whether the value consists only of stock words and words from its name, as `changeme` and
 * `minioadmin123` do.
 */
function isStock(name: string, value: string): boolean {
  const words = [...STOCK_WORDS, ...(name.toLowerCase().match(/[a-z]+/g) ?? [])];
  const letters = value.toLowerCase().replace(/[^\p{L}]/gu, '');
  if (/\d{5}/.test(value.replace(/0?12345?6?7?8?9?0?|0+/g, ''))) return false;
  const ends = new Set([0]);
  for (const at of ends) {
    for (const word of words) if (letters.startsWith(word, at)) ends.add(at + word.length);
  }
  return ends.has(letters.length);
}

const isPassword = (name: string, value: string) =>
  value.length >= SHORTEST_PASSWORD && !TEMPLATE.test(value) && !isStock(name, value);

function opensSomething(name: string, value: string): boolean {
  if (PUBLISHED_NAME.test(name) || !isPassword(name, value)) return false;
  if (ISSUED.test(value) || /PRIVATE KEY( BLOCK)?-----/.test(value)) return true;
  // A URL with a random path, such as a webhook's, is a credential. A random host name is not.
  if (PLACE.test(value)) return URL_START.test(value) && RANDOM.test(value.replace(URL_START, ''));
  if (SECRET_NAME.test(name)) return true;
  if (KEY_NAME.test(name) && /\d{4}/.test(value)) return true;
  return RANDOM.test(value) && !IDENTIFIER_NAME.test(name);
}

const passwordIn = (url: string) => URL_PARTS.exec(url)?.[2] ?? '';

/** The credentials in one setting: its value, the password in its URL, both or neither. */
function credentialsIn(name: string, value: string): string[] {
  const [, user, password = ''] = URL_PARTS.exec(value) ?? [];
  return [
    ...(opensSomething(name, value) ? [value] : []),
    ...(password !== user && isPassword(name, password) ? [password] : []),
  ];
}

/** `.env`, `.env.local`, `prod.env`, `.envrc`, `.dev.vars`, `.npmrc`, `secrets.toml` and the like. */
const SETTINGS_FILE = /(^|\.)env(rc)?($|\.)|vars$|^\.npmrc$|^\.?(secret|credential)s?($|\.)/i;
const SOURCE_FILE = /\.([cm]?[jt]sx?|py|rb|go|map|example|sample|template|dist)$/;
/** Hiding `1` or `true` everywhere would leave nothing to read. */
const SHORTEST = 6;
const LARGEST_FILE = 1 << 20;

/** A value that grants access to something, unlike a port or a host name. */
export interface Credential {
  value: string;
  /** Identifies the credential without revealing its value. */
  label: string;
  /** The content of a binary key file, whose `value` is that in Base64. */
  bytes?: Buffer;
}

/** The value's lines, without short ones and the BEGIN and END lines that all PEM keys share. */
const linesOf = (value: string) =>
  value.split(/\r?\n/).filter((line) => line.length >= SHORTEST && !/^-----.*-----$/.test(line));

/**
 * Parses the settings both as `dotenv` does and as a shell does, since a shell does not treat the
 * `#` in `a#b` as a comment.
 */
function settingsIn(written: string): [string, string][] {
  // `.npmrc` puts a registry before a name.
  const text = written.replace(/^\/\/\S*:_/gm, '_');
  const forShell = Object.entries(parse(text.replace(/(?<=[^\s"'`])#/g, '\0')));
  return [
    ...Object.entries(parse(text)),
    ...forShell.map(([name, value]): [string, string] => [name, value.replaceAll('\0', '#')]),
  ];
}

const INSTALLED = /[\\/](node_modules|site-packages)[\\/]/;
const KEY_STORE = /\.(p12|pfx|jks|keystore|keytab)$/i;
const PEM_KEY = /^-----BEGIN [\w ]*PRIVATE KEY( BLOCK)?-----[^]*?^-----END .*-----/gm;
const JSON_STRING = /"([^"\\]+)"\s*:\s*("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-f]{4})*")/giu;

/** The values in a file that may be keys: PEM blocks, JSON or YAML fields, or one bare token. */
function keysIn(fileName: string, text: string): [string, string][] {
  // A pattern, unlike `JSON.parse`, also reads a file with comments or trailing commas.
  if (/\.json[c5]?$|\.jwks?$/i.test(fileName) || /^\s*\{/.test(text)) {
    return [...text.matchAll(JSON_STRING)].map(([, name = '', value = '""']) => [
      name.replace(/(?<=[a-z])(?=[A-Z])/g, '_'),
      JSON.parse(value) as string,
    ]);
  }
  if (/\.(ya?ml|toml|ini|properties)$/i.test(fileName)) return settingsIn(text);
  const blocks = [...text.matchAll(PEM_KEY)].map(([block]) => block.replace(/^\w[\w-]*: .*/gm, ''));
  if (blocks.length > 0) return blocks.map((block) => ['the private key', block]);
  return /key|token|secret/i.test(fileName) && /^\S+\s*$/.test(text)
    ? [['the key', text.trim()]]
    : [];
}

/** Keeps the values of `.env` files, key files and the environment's keys out of what the engine writes. */
export class Secrets {
  private readonly values = new Set<string>();
  private readonly labels = new Map<string, string>();
  private readonly keyStores: Credential[] = [];

  /** `own` gives the run's paths and branches, in which nothing is ever hidden. */
  constructor(private readonly own: () => string[] = () => []) {
    for (const [name, value = ''] of Object.entries(process.env)) {
      if (secretsIn({ [name]: value }).length > 0) this.add(name, value, `$${name}`);
      else if (passwordIn(value)) this.add(`${name}_PASSWORD`, passwordIn(value), `$${name}`);
    }
  }

  /** Learns every value in a settings file, and the credentials in a key file or other config. */
  learn(file: string): void {
    const fileName = basename(file);
    if (SOURCE_FILE.test(fileName) || INSTALLED.test(file)) return;
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > LARGEST_FILE) return;
    const bytes = readFileSync(file);
    if (KEY_STORE.test(fileName) && bytes.length >= SHORTEST_PASSWORD) {
      this.keyStores.push({ value: bytes.toString('base64'), label: fileName, bytes });
    }
    // Windows PowerShell writes UTF-16.
    const text = bytes.toString(bytes[0] === 0xff ? 'utf16le' : 'utf8').replace(/^\uFEFF/, '');
    for (const [name, value] of SETTINGS_FILE.test(fileName) ? settingsIn(text) : []) {
      // The project's name or its folder is no secret.
      if (!file.includes(value)) this.add(name, value, `${name} in ${fileName}`);
    }
    for (const [name, value] of keysIn(fileName, text)) {
      if (credentialsIn(name, value).length > 0) this.add(name, value, `${name} in ${fileName}`);
    }
  }

  all(): string[] {
    return [...this.values];
  }

  credentials(): Credential[] {
    return [...[...this.labels].map(([value, label]) => ({ value, label })), ...this.keyStores];
  }

  /** Hides every known value. Use this for text that quotes a program's output. */
  hide(text: string): string {
    return hider(this.values, this.own())(text);
  }

  /**
   * Hides only credentials. Use this for Planloom's own messages and commands, where an ordinary
   * setting's value can appear only by coincidence.
   */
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
