import type { Writable } from 'node:stream';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export type Paint = (style: Style, text: string) => string;

/** Whether `stream` is a terminal that can move its cursor. */
export function isTerminal(stream: Writable): boolean {
  return 'isTTY' in stream && stream.isTTY === true && process.env.TERM !== 'dumb';
}

/** Colours text for `stream`: only on a terminal, and never with `NO_COLOR`. */
export function painter(stream: Writable): Paint {
  if (!isTerminal(stream) || process.env.NO_COLOR) return (_style, text) => text;
  const { styleText } = process.getBuiltinModule('node:util');
  const unchecked = { validateStream: false };
  return (style, text) => styleText(style, text, unchecked);
}
