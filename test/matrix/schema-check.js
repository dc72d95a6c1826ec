// Holds the messages that a trace shows us sending to the specification's own schemas.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { addFormats, Ajv, Ajv2020 } from '../../peers/matrix.js';
import { jsonLines } from '../support/child.js';
import { repoPath } from '../support/repo-path.js';
import { test } from '../support/suite.js';

export const REVISIONS = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25', '2026-07-28'];
export const [LAST_LEGACY, MODERN] = REVISIONS.slice(-2);

const CUSTOM = 'acme/';
const dialects = new Map();

/** A clone of the specification's repository. A wrong one fails the tests, since whoever names it wants them run. */
const CLONE = process.env.WAKELOOP_SPEC;
const fileOf = (revision) =>
  CLONE
    ? join(CLONE, 'schema', revision, 'schema.json')
    : repoPath('../shared/mcp-schema', `${revision}.json`);

/** The options of a test that needs the schemas. */
export const needsSchemas = {
  skip:
    !CLONE &&
    !existsSync(repoPath('../shared/mcp-schema')) &&
    'checks against the official schemas; to run them, clone https://github.com/modelcontextprotocol/modelcontextprotocol and set WAKELOOP_SPEC to its folder',
};

function readSchema(revision) {
  const file = fileOf(revision);
  assert.ok(
    existsSync(file),
    `There is no ${file}. Set WAKELOOP_SPEC to a current clone of the specification's repository.`,
  );
  return JSON.parse(readFileSync(file, 'utf8'));
}

const definitionsOf = (schema) => schema.$defs ?? schema.definitions;

/** The schemas allow unknown keys. This forbids those that only a later revision gives a definition. */
function forbidLaterKeys(definitions, revision) {
  for (const later of REVISIONS.filter((each) => each > revision)) {
    for (const [name, { properties = {} }] of Object.entries(definitionsOf(readSchema(later)))) {
      const own = definitions[name]?.properties;
      if (!own || properties.method) continue;
      for (const key of Object.keys(properties)) own[key] ??= false;
    }
  }
}

/** The specification's schema.ts lets a form's answer be any number. Its generated JSON says `integer`. */
function allowFractions({ ElicitResult }) {
  const values = ElicitResult?.properties.content.additionalProperties;
  for (const { type } of values?.anyOf ?? [values ?? {}])
    if (Array.isArray(type) && !type.includes('number')) type.push('number');
}

function loadDialect(revision) {
  const schema = readSchema(revision);
  const definitions = definitionsOf(schema);
  forbidLaterKeys(definitions, revision);
  allowFractions(definitions);
  const ajv = new (schema.$defs ? Ajv2020 : Ajv)({
    strict: false,
    validateSchema: false,
    code: { optimize: false },
  });
  addFormats(ajv).addSchema(schema, 'mcp');
  return {
    nameOf: (method) =>
      Object.keys(definitions).find((name) => definitions[name].properties?.method?.const === method),
    has: (name) => name in definitions,
    flaws(name, value) {
      const validate = ajv.getSchema(`mcp#/${schema.$defs ? '$defs' : 'definitions'}/${name}`);
      return validate(value) ? [] : [`no ${name} of ${revision}: ${ajv.errorsText(validate.errors)}`];
    },
  };
}

function dialectOf(request, negotiated) {
  const { method, params } = request ?? {};
  const stated =
    method === 'initialize'
      ? params.protocolVersion
      : params?._meta?.['io.modelcontextprotocol/protocolVersion'];
  // The ping behind the probe is meant for a legacy server, whatever its _meta says.
  const revision = method === 'ping' && stated ? LAST_LEGACY : (stated ?? negotiated);
  if (!dialects.has(revision)) dialects.set(revision, loadDialect(revision));
  return dialects.get(revision);
}

function resultName(dialect, { method }, result) {
  if (result.resultType === 'input_required') return 'InputRequiredResult';
  const name = dialect.nameOf(method)?.replace(/Request$/, 'Result');
  return dialect.has(name) ? name : 'EmptyResult';
}

/** What is wrong with one message. `request` is the one that it answers, if any. */
export function flawsOf(revision, message, request) {
  const { method, result } = message;
  const dialect = dialectOf(request ?? message, revision);
  const envelope = dialect.flaws('JSONRPCMessage', message);
  if (result) return [...envelope, ...dialect.flaws(resultName(dialect, request, result), result)];
  if (method === undefined || method.startsWith(CUSTOM)) return envelope;
  const name = dialect.nameOf(method);
  return name ? [...envelope, ...dialect.flaws(name, message)] : [`${revision} has no ${method}`];
}

function flawsOfTrace(revision, trace) {
  const requests = new Map();
  return trace.flatMap(({ direction, message }) => {
    if (direction === 'in' && message.method) requests.set(message.id, message);
    if (direction === 'in') return [];
    const request = message.method ? undefined : requests.get(message.id);
    return flawsOf(revision, message, request).map((flaw) => `${flaw} in ${JSON.stringify(message)}`);
  });
}

/** Declares a test, and a second for what it sent. `run` gives the trace files of our ends, once they are closed. */
export function tracedTest(name, revision, run) {
  let traces = [];
  test(name, async (t) => {
    traces = (await run(t)).map((file) => jsonLines(readFileSync(file, 'utf8')));
  });
  const check = () => {
    assert.ok(traces.length > 0, 'The test before this one left no trace.');
    for (const trace of traces) {
      assert.ok(trace.some(({ direction }) => direction === 'out'));
      assert.deepEqual(flawsOfTrace(revision, trace), []);
    }
  };
  test(`${name}: all that we sent fits the schema`, check, needsSchemas);
}
