import type { Writable } from 'node:stream';
import { printable, quote, writeStderr } from '../../../src/base/index.ts';
import type { Content } from '../../mcp/index.ts';
import { isContent } from '../../mcp/internal.ts';
import { painter } from '../output/paint.ts';
import { jsonText, safeLines } from '../output/text.ts';
import type { Binary, SaveFolder } from './save-folder.ts';

/** Where and how a command prints its result. */
export interface Destination {
  readonly stdout: Writable;
  readonly folder: SaveFolder | undefined;
  readonly json: boolean;
}

/** Prints the `blocks` of a result, or with `--json` the whole of it. Either way, `--save` keeps the binary ones. */
export function printResult(result: unknown, blocks: readonly unknown[], destination: Destination): void {
  const { stdout, folder, json } = destination;
  const print = (text: string): void => void stdout.write(text.endsWith('\n') ? text : `${text}\n`);
  if (json) {
    print(jsonText(result));
    const binaries = blocks.filter(isContent).flatMap((block) => binaryOf(block) ?? []);
    if (folder) for (const binary of binaries) writeStderr(`${summary(binary, folder)}\n`);
    return;
  }
  for (const block of blocks) print(shown(block, folder));
}

/** A pipe gets text exactly as it came. */
function shown(block: unknown, folder: SaveFolder | undefined): string {
  const paint = painter(process.stdout);
  const text = (given: string): string => (process.stdout.isTTY ? safeLines(given) : given);
  if (!isContent(block)) return paint('dim', `[unknown content: ${quote(block)}]`);
  if (block.type === 'text') return text(block.text);
  if (block.type === 'resource_link')
    return paint('dim', `[link ${printable(block.name)}: ${printable(block.uri, 2000)}]`);
  if (block.type === 'resource' && typeof block.resource.text === 'string')
    return `${paint('dim', `[resource ${printable(block.resource.uri)}]`)}\n${text(block.resource.text)}`;
  const binary = binaryOf(block);
  return binary ? paint('dim', summary(binary, folder)) : '';
}

function binaryOf(block: Content): Binary | undefined {
  if ('data' in block && (block.type === 'image' || block.type === 'audio'))
    return { kind: block.type, base64: block.data, mimeType: block.mimeType };
  if (block.type !== 'resource' || typeof block.resource.blob !== 'string') return undefined;
  const { blob, mimeType, uri } = block.resource;
  return { kind: 'blob', base64: blob, mimeType, uri };
}

function summary(binary: Binary, folder: SaveFolder | undefined): string {
  const { kind, uri, mimeType, base64 } = binary;
  const labels = [uri, mimeType]
    .filter((label) => typeof label === 'string')
    .map((label) => printable(label));
  const fate = folder ? `saved as ${printable(folder.save(binary), 4096)}` : '--save DIR keeps it';
  return `[${kind} ${[...labels, size(Buffer.byteLength(base64, 'base64'))].join(', ')}: ${fate}]`;
}

function size(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}
