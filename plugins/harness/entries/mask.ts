// Hides the secrets in an entry's words, for a report.
import { type Fields, fieldsOf, maskWords, Secrets } from '../../../src/base/index.ts';

/** No harness expands this, so nobody takes it for what the file holds. */
const MASK = '<hidden>';
const VARIABLE = /\$\{[^{}]*\}/g;
/** A value that only names a variable holds no secret. */
const REFERENCE = /^(\$\{(?![^}]*:-)[^{}]*\}|\{(env|file):[^{}]*\}|\$\w+)$/;

/** Returns the words with a mask in place of each written-out secret, and of each value of the entry's variables. */
export function masked(words: readonly string[], { env, environment, command }: Fields = {}): string[] {
  const variables = [env, environment, fieldsOf(command).env]
    .flatMap((table) => Object.entries(fieldsOf(table)))
    .map(([name, value]) => [name, String(value)] as const)
    .filter(([, value]) => !REFERENCE.test(value));
  const secrets = new Secrets(variables.map(([name, value]) => [/^path$/i.test(name) ? name : MASK, value]));
  // `Secrets` passes over a short value, which is still hidden as a whole word if its name is that of a secret.
  const named = variables.filter((pair) => maskWords([pair.join('=')])[0] !== pair.join('='));
  const redacted = words.map((word) =>
    named.some(([, value]) => value === word) ? `\${${MASK}}` : secrets.redact(word),
  );
  return maskWords(redacted).map((word, index) =>
    word.replace(VARIABLE, (variable) => (words[index]?.includes(variable) ? variable : MASK)),
  );
}
