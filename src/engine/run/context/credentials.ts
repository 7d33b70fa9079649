// Which settings open something. Code is free to hold all the others.

/** The last word of `DB_PASSWORD` or `apiToken`, but not of `TOKEN_HEADER`. */
const SECRET_NAME =
  /(SECRET(_?KEY(_BASE)?)?|PASS(WORD|WD|PHRASE)?|_PWD|TOKEN|SALT|(API|ACCESS|AUTH|PRIVATE|SIGNING|ENCRYPTION|MASTER)_?KEY)(_?\d+)?$/i;
/** As often a column or a prefix, as in `SORT_KEY`, so the value decides. */
const KEY_NAME = /KEY(_?\d+)?$/i;
const PUBLISHED_NAME = /(^|_)(PUBLIC|PUBLISHABLE|ANON|SITE_?KEY)(_|$)/i;
/** Their values look random, and open nothing. */
const IDENTIFIER_NAME =
  /(^|_)(ID|SID|UUID|SHA\d*|HASH|DIGEST|COMMIT|REV(ISION)?|VERSION|ADDRESS|ARN|IMAGE|MODEL|HOST(NAME)?|DOMAIN|BUCKET|NAME|PATH|DIR|FILE)S?$/i;

/** The prefixes that providers give their keys. */
const ISSUED =
  /^(sk-|[sr]k_(live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AKIA|AIza|SG\.)[\w.-]{10,}$/;
const RANDOM = /(?=[a-z]*\d[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}|[\da-f]{8}(-[\da-f]{4}){3}-/i;
const PLACE = /^(\w+:\/\/|[.~]{0,2}\/[\w./-]*$|[a-z]:\\)/i;
const URL_PARTS = /:\/\/([^\s/:@]*):([^\s/@]+)@/;
const URL_START = /^\w+:\/\/[^/?]*/;
/** `${OTHER}` and `<your key>`. */
const TEMPLATE = /^(\$\{.*\}|\$[A-Z_]+|\$\(.*\)|<.*>)$/;

/** What passwords for development, and placeholders, are made of. */
const STOCK_WORDS = (
  'a access admin api app auth change changeit default demo dev development django do dummy elastic ' +
  'example fake for goes guest here in insecure is jwt key keycloak local localhost mariadb me minio ' +
  'mock mongo mongodb my mysql none not null only pass password placeholder please postgres ' +
  'postgresql prod production rabbitmq redis replace root sample secret secure session sk some string ' +
  'strong super test testing this to todo token undefined unsafe use user value very wordpress x your'
).split(' ');
const SHORTEST = 8;

/** Whether stock words and those of the name spell it, as they do `changeme` and `minioadmin123`. */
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
  value.length >= SHORTEST && !TEMPLATE.test(value) && !isStock(name, value);

function opensSomething(name: string, value: string): boolean {
  if (PUBLISHED_NAME.test(name) || !isPassword(name, value)) return false;
  if (ISSUED.test(value) || value.includes('PRIVATE KEY-----')) return true;
  // A webhook's address is its key. A host's name is not.
  if (PLACE.test(value)) return URL_START.test(value) && RANDOM.test(value.replace(URL_START, ''));
  if (SECRET_NAME.test(name)) return true;
  if (KEY_NAME.test(name) && /\d{4}/.test(value)) return true;
  return RANDOM.test(value) && !IDENTIFIER_NAME.test(name);
}

export const passwordIn = (url: string) => URL_PARTS.exec(url)?.[2] ?? '';

/** The credentials in one setting: its value, the password in its URL, both or neither. */
export function credentialsIn(name: string, value: string): string[] {
  const [, user, password = ''] = URL_PARTS.exec(value) ?? [];
  return [
    ...(opensSomething(name, value) ? [value] : []),
    ...(password !== user && isPassword(name, password) ? [password] : []),
  ];
}
