// Finds the secrets that are written out in a command line or in a value, by what stands before them.
// Every name in a pattern has a greatest length, so a search takes linear time.

/** Where a secret stands in a word. */
interface Found {
  readonly name: string;
  readonly start: number;
  readonly end: number;
  /** Whether only its place makes it a secret, as for any variable or header. A short one is then left visible. */
  readonly isGuess?: boolean;
}

const SECRET_NAME =
  /(key|token|secret|passw(or)?d|passphrase|authorization|credentials?|cookie|signature|(^|[-_.])(auth|bearer|pass|pat|pwd?|sig)|jwt)$/i;
/** The name of a list of secrets. Most names that end in `tokens` or `keys` are not, such as `max-tokens`. */
const SECRET_LIST = /((^|api|access|auth|bearer|secret|private)[-_.]?(keys|tokens)|secrets|passwords)$/i;
/** What may follow a secret's name, as in `api-key-v2` and `token-value`. */
const QUALIFIER = /[-_.]?(v?\d{1,4}|value|string|base64|b64|hex)$/i;
/** The name in `--name value`, `name=value`, `Name: value` and `"name": "value"`, and what joins it to the value. */
const LABEL =
  /(?<![\w.-])(?:--?([a-z][\w.-]{0,63})(?:=|\s{1,8}(?![\s-]))|([a-z_][\w.-]{0,63})(?:=|\\?["']?: ?(?!\/\/)))/gi;
const VALUE =
  /\\?"([^"]*?)\\?"|'([^']*)'|(?<==)\{(?!env:|file:)((?:[^}]|\}\}){1,256})\}|((?:(?:Bearer|Basic|Token) +)?[^\s;&"']+)/diy;
const USERINFO = /:\/\/([^\s/:@]*)(?::([^\s/]*))?@/dg;
/** A password with a slash, where no port or drive letter is meant, and that of Go's `user:password@tcp(host)`. */
const ODD_PASSWORDS = [
  /:\/\/(?![A-Z]:\/)[^\s/:@[]{0,64}:(?!\d{1,5}[/?#]|\$)([^\s@]{1,256})@/dg,
  /(?<![\w.-])[\w.-]{1,64}:(?!\/\/)(\S{1,256}?)@(?:(?:tcp[46]?|unix)\(|\/\w)/dg,
];
/** The flag before a shell's script, in which a value ends at the first space. */
const SCRIPT_FLAG = /^(?:-[a-z]{0,4}c|\/c|-command)$/i;
const QUERY = /[?&]([\w.-]{1,64})=([^\s&#"']+)/dg;
/** The tokens of well-known services, which show what they are with no name before them. */
const TOKEN =
  /(?<![\w/.-])(?:(?:[sr]k[-_](?:live|test|proj|ant)[-_]|gh[pousr]_|github_pat_|glpat-|xox[abpr]-)[\w-]{3,}|(?:sk-|AIza|eyJ)[\w.-]{20,})|(?<=\bBearer )[^\s"']+/g;
/** A reference to a variable, which names a secret and does not hold it. */
const REFERENCE = /^(?:\$\{(?![^}]*:-)[^{}]*\}|\{(?:env|file):[^{}]*\}|\$[A-Z_][A-Z\d_]*)$/;
const SCHEME = /^(?:Bearer|Basic|Token) +/i;
const LEAST_GUESSED = 6;

/** Returns the secrets that are written out in the words of a command line, each with a name. */
export function writtenSecrets(words: readonly string[]): [name: string, value: string][] {
  return words.flatMap((word, index) =>
    findIn(word, words[index - 1]).flatMap(({ name, start, end }) => {
      const value = word.slice(start, end);
      const decoded = value.includes('%')
        ? process.getBuiltinModule('node:querystring').unescape(value)
        : value;
      const items = SECRET_LIST.test(name) ? value.split(',') : [];
      return [value, decoded, ...items].map((form): [string, string] => [name, form]);
    }),
  );
}

/** Returns the words of a command line with `${name}` in place of each written-out secret, however short. */
export function maskWords(words: readonly string[]): string[] {
  return words.map((word, index) => {
    let masked = '';
    let taken = 0;
    for (const { name, start, end, isGuess } of findIn(word, words[index - 1])) {
      if ((isGuess && end - start < LEAST_GUESSED) || REFERENCE.test(word.slice(start, end))) continue;
      if (start >= taken) masked += `${word.slice(taken, start)}\${${name}}`;
      taken = Math.max(taken, end);
    }
    return masked + word.slice(taken);
  });
}

function findIn(word: string, previous = ''): Found[] {
  const found = [...wholeValue(word, previous), ...labelled(word), ...inUrls(word)];
  for (const { 0: token, index } of word.matchAll(TOKEN))
    found.push({ name: 'token', start: index, end: index + token.length });
  return found
    .map((each) => ({ ...each, start: each.start + schemeLength(word.slice(each.start, each.end)) }))
    .filter(({ start, end }) => start < end)
    .sort((one, other) => one.start - other.start || other.end - one.end);
}

/** Finds a secret that runs to the end of its word, whatever characters it holds. */
function wholeValue(word: string, previous: string): Found[] {
  const joined = /^--?([a-z][\w.-]{0,63})=|^-([eH])(?=[A-Z][\w-]{0,63}[=:])/.exec(word);
  const flag = joined?.[1] ?? joined?.[2] ?? /^--?([a-zA-Z][\w.-]{0,63})$/.exec(previous)?.[1] ?? '';
  const from = joined?.[0].length ?? 0;
  const end = word.length;
  const found: Found[] = [];
  if (isSecretName(flag) && (joined || !word.startsWith('--'))) found.push({ name: flag, start: from, end });
  const [label = '', name] = /^([\w.-]{1,64})(?:=|: ?(?!\/\/))/.exec(word.slice(from)) ?? [];
  if (name === undefined || (SCRIPT_FLAG.test(previous) && /^[\w.-]+=\S*\s/.test(word))) return found;
  const start = from + label.length;
  if (/^(u|user)$/.test(flag) && /\D/.test(word.slice(start))) found.push({ name: 'password', start, end });
  else if (isSecretName(name)) found.push({ name, start, end });
  else if (/^(e|env|H|headers?)$/.test(flag) && name !== 'PATH')
    found.push({ name, start, end, isGuess: true });
  return found;
}

/** Finds the secrets inside a word, as in a shell's script, a connection string or JSON. */
function labelled(word: string): Found[] {
  const found: Found[] = [];
  for (const { 0: label, 1: flag, 2: key, index } of word.matchAll(LABEL)) {
    const name = flag ?? key ?? '';
    if (!isSecretName(name) || index < (found.at(-1)?.end ?? 0)) continue;
    VALUE.lastIndex = index + label.length;
    const span = VALUE.exec(word)?.indices?.slice(1).find(Boolean);
    if (span) found.push({ name, start: span[0], end: span[1] });
  }
  return found;
}

function inUrls(word: string): Found[] {
  const found: Found[] = [];
  for (const pattern of word.includes('@') ? ODD_PASSWORDS : []) {
    for (const { indices } of word.matchAll(pattern)) {
      const span = indices?.[1];
      if (span) found.push({ name: 'password', start: span[0], end: span[1] });
    }
  }
  if (!word.includes('://')) return found;
  for (const { indices } of word.matchAll(USERINFO)) {
    const [, user, password] = indices ?? [];
    // A user's name may be a token if it has no password, or if it is too long for a name.
    if (user && (!password || user[1] - user[0] >= 20))
      found.push({ name: 'user', start: user[0], end: user[1], isGuess: true });
    if (password) found.push({ name: 'password', start: password[0], end: password[1] });
  }
  for (const { 1: name = '', indices } of word.matchAll(QUERY)) {
    const span = indices?.[2];
    if (span) found.push({ name, start: span[0], end: span[1], isGuess: !isSecretName(name) });
  }
  return found;
}

function isSecretName(name: string): boolean {
  const bare = name.replace(QUALIFIER, '');
  return (
    (SECRET_NAME.test(bare) || SECRET_LIST.test(bare)) && !/^(no|skip|disable|enable|use|require)-/.test(name)
  );
}

/** A server may repeat a token without its scheme, so the scheme is no part of the secret. */
function schemeLength(value: string): number {
  return SCHEME.exec(value)?.[0].length ?? 0;
}
