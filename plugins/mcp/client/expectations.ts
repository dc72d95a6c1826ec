// What a client demands of each result: only what its caller relies on, so newer content still passes.
import { type Fields, fieldsOf, isList, isRecord } from '../../../src/app/unknown.ts';
import { isCompletion } from '../protocol/shapes.ts';
import type * as Mcp from '../protocol/types.ts';
import type { Expectation } from './call.ts';

function isListOfObjects(value: unknown): boolean {
  return isList(value) && value.every(isRecord);
}

export const anyResult: Expectation<Fields> = {
  expected: 'anything',
  test: (_result): _result is Fields => true,
};

export const toolResult: Expectation<Mcp.CallToolResult> = {
  expected: 'a "content" array of objects',
  test: (result): result is Mcp.CallToolResult => isListOfObjects((result.content ??= [])),
};

export const resourceResult: Expectation<Mcp.ReadResourceResult> = {
  expected: 'a "contents" array of objects',
  test: (result): result is Mcp.ReadResourceResult => isListOfObjects(result.contents),
};

export const promptResult: Expectation<Mcp.GetPromptResult> = {
  expected: 'a "messages" array of objects',
  test: (result): result is Mcp.GetPromptResult => isListOfObjects(result.messages),
};

export const completionResult: Expectation<{ completion: Mcp.Completion }> = {
  expected: 'a "completion" with "values"',
  test: (result): result is { completion: Mcp.Completion } => isCompletion(fieldsOf(result).completion),
};

export function pageOf(key: string): Expectation<Fields> {
  return {
    expected: `a "${key}" array, and a string as its "nextCursor" if it has one`,
    test: (page): page is Fields => isList((page[key] ??= [])) && typeof (page.nextCursor ?? '') === 'string',
  };
}
