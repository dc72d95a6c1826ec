interface Variable {
  readonly name: string;
  /** Whether its value may hold `/`, `?` and `#`. */
  readonly spans: boolean;
  /** The text between it and the next variable. */
  after: string;
}

const EXPRESSION = /^([+#/.]?)([\w.%-]+)(\*?)$/;
const QUERY = /\{\?([\w.%,-]+)\}$/;

/**
 * Matches URIs against an RFC 6570 template, in linear time: a variable ends at the first place where the
 * text after it stands, and the last one at the end.
 */
export class UriTemplate {
  #start: string;
  readonly #variables: Variable[] = [];
  readonly #queryNames: string[];

  constructor(template: string) {
    if (/[{}]/.test(template.replace(/\{[^{}]*\}/g, ''))) {
      throw new Error('a brace has no partner. Write %7B or %7D for a literal one');
    }
    const [start = '', ...parts] = template.replace(QUERY, '').split('{');
    this.#start = start;
    this.#queryNames = QUERY.exec(template)?.[1]?.split(',') ?? [];
    for (const part of parts) this.#add(part);
  }

  /** The variables, percent-decoded, or `undefined` if `uri` does not match. */
  match(uri: string): Record<string, string> | undefined {
    const mark = this.#queryNames.length > 0 ? uri.indexOf('?') : -1;
    const path = mark === -1 ? uri : uri.slice(0, mark);
    if (!path.startsWith(this.#start)) return undefined;
    const query = new URLSearchParams(uri.slice(path.length));
    const found = [...query].filter(([name]) => this.#queryNames.includes(name));
    let at = this.#start.length;
    for (const variable of this.#variables) {
      const { name, spans, after } = variable;
      const end =
        variable === this.#variables.at(-1) ? path.length - after.length : path.indexOf(after, at + 1);
      const text = path.slice(at, end);
      const value =
        end > at && path.startsWith(after, end) && (spans || !/[/?#]/.test(text)) ? decode(text) : undefined;
      if (value === undefined) return undefined;
      found.push([name, value]);
      at = end + after.length;
    }
    return at === path.length ? Object.fromEntries(found) : undefined;
  }

  #add(part: string): void {
    const [expression = '', after = ''] = part.split('}');
    const [, operator = '', name, star] = EXPRESSION.exec(expression) ?? [];
    if (name === undefined) {
      throw new Error(
        `{${expression}} is not supported. Use {x}, {+x}, {/x}, {.x}, {#x}, {x*} or a last {?a,b}`,
      );
    }
    const prefix = operator === '+' ? '' : operator;
    const previous = this.#variables.at(-1);
    if (previous) previous.after += prefix;
    else this.#start += prefix;
    if (previous?.after === '')
      throw new Error(`{${previous.name}} and {${name}} need some text between them`);
    this.#variables.push({ name, spans: operator === '+' || operator === '#' || star === '*', after });
  }
}

function decode(text: string): string | undefined {
  try {
    return decodeURIComponent(text);
  } catch {
    return undefined;
  }
}
