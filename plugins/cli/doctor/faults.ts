/** The rows of a report, in order. */
export const CHECKS = ['launch', 'revisions', 'probe', 'output', 'lists', 'bad input', 'shutdown'] as const;
export type Check = (typeof CHECKS)[number];

export interface Fault {
  readonly check: Check;
  /** An error breaks a MUST of the specification, or keeps the server from starting. */
  readonly severity: 'error' | 'warning';
  readonly problem: string;
  readonly breaks: string;
  readonly fix: string;
}

const fault =
  (severity: Fault['severity']) =>
  (check: Check, problem: string, breaks: string, fix: string): Fault => ({
    check,
    severity,
    problem,
    breaks,
    fix,
  });
const error = fault('error');
const warning = fault('warning');

/** Every fault that the doctor can find, by the code that `--json` prints. */
export const FAULTS = {
  'broken-file': error(
    'launch',
    'The file cannot be read',
    'None of its servers was examined, and its harness may start none.',
    'Correct the file as the lines above say.',
  ),
  'lost-relay': error(
    'launch',
    'The relay that it is wrapped in is gone',
    'Its harness cannot start it, whatever the other checks say of the server itself.',
    'Run mcp:wrap again, or mcp:unwrap.',
  ),
  'cannot-start': error(
    'launch',
    'It cannot be started',
    'Every host fails to connect, most with no more than "Connection closed".',
    'Correct the entry as the lines above say.',
  ),
  'early-exit': error(
    'launch',
    'It quits or breaks off unasked',
    'Every host loses it, most with no more than "Connection closed".',
    'Mend the cause above. If it gave none, check that it serves stdio with these arguments and variables.',
  ),
  silent: error(
    'launch',
    'It does not answer',
    'Hosts hang until their start timeout.',
    'Have it read lines from stdin and answer each on one line of stdout. If it is only slow, raise --timeout.',
  ),
  'held-output': error(
    'launch',
    'It answers only once its input has ended',
    'Hosts keep its input open, so they hang until their start timeout.',
    'Flush stdout after each message, or set "pty": true in its entry. If it is only slow, raise --timeout.',
  ),
  'container-input': error(
    'launch',
    'Its container is not connected to stdin and stdout',
    'The server reads no request, so every host loses it or hangs.',
    'Put -i before the image, and leave out -t and -d, as in: docker run -i --rm IMAGE.',
  ),
  'unsteady-start': warning(
    'launch',
    'It does not start every time',
    'A host that restarts it loses it.',
    'Free its locks and ports when it ends, and clear stale ones when it starts.',
  ),
  'slow-start': warning(
    'launch',
    'It is slow to start',
    'Each session waits that long, and a host with a short start timeout drops it.',
    'Install it rather than fetch it at each start, and put off slow work until the first call.',
  ),
  refused: error(
    'revisions',
    'It accepts neither initialize nor server/discover',
    'No client can begin a session.',
    'Answer initialize with protocolVersion, capabilities and serverInfo, or implement server/discover.',
  ),
  'unknown-revision': error(
    'revisions',
    'It names no published revision',
    'Clients disconnect from a server whose revision they do not know.',
    'Answer with the revision that the client asked for if you support it, or else with your latest.',
  ),
  'bad-greeting': error(
    'revisions',
    'Its description of itself is incomplete',
    'Clients that validate it refuse to connect.',
    'Add what is missing.',
  ),
  'no-counteroffer': error(
    'revisions',
    'It fails an initialize for an older revision',
    'An older client cannot learn what the server speaks.',
    'Answer with a result that names a revision which you do support.',
  ),
  'any-revision': error(
    'revisions',
    'It does not refuse an unknown revision with -32022',
    'A newer client cannot learn which revision to fall back to.',
    'Answer with the error -32022, and list your revisions in data.supported.',
  ),
  'modern-only': warning(
    'revisions',
    'It has no handshake',
    'Hosts that begin with initialize cannot use it.',
    'Serve initialize too.',
  ),
  'wrong-pin': error(
    'revisions',
    'Its entry asks for a revision that it does not speak',
    'Every connection through this entry fails.',
    'Change "protocol" in the entry, or remove it.',
  ),
  'bad-ping': error(
    'revisions',
    'It does not answer ping with a result',
    'Hosts that check on their servers take it for dead.',
    'Answer ping with {}.',
  ),
  'probe-upset': warning(
    'probe',
    'It does not survive server/discover',
    'Clients that probe for the revision must start it twice, or fail.',
    'Answer an unknown method with -32601, also before initialize, and go on.',
  ),
  'probe-ignored': warning(
    'probe',
    'It ignores server/discover',
    'Clients that probe for the revision wait out a timeout at each start.',
    'Answer an unknown method with -32601, also before initialize. Until then, set "protocol": "legacy" in its entry.',
  ),
  'stray-output': error(
    'output',
    'It prints text on stdout that is no message',
    'Clients report parse errors or disconnect.',
    'Log to stderr: console.error() in JavaScript, print(…, file=sys.stderr) in Python.',
  ),
  'stdout-logger': warning(
    'output',
    'Its logger writes to stdout',
    "The stray lines look like pino's. Its default, destination(1), bypasses any redirection of console or process.stdout.",
    'Log to descriptor 2: pino(pino.destination(2)), or destination: 2 in the options of a transport such as pino-pretty.',
  ),
  framing: error(
    'output',
    'Its messages are not one to a line',
    'Clients miss those messages, and the calls hang.',
    'Write each message as compact JSON and a newline, with no header and nothing else on the line.',
  ),
  encoding: error(
    'output',
    'Its stdout is not plain UTF-8',
    'Clients garble the text or drop the message.',
    'Set the encoding of stdout to UTF-8, with no byte order mark.',
  ),
  'bad-message': error(
    'output',
    'It sends invalid JSON-RPC',
    'Strict clients drop the message, and the call hangs.',
    'Send "jsonrpc": "2.0", the id, and either a result object or an error with a code and a message.',
  ),
  'wrong-id': error(
    'output',
    'It sends a response that no request waits for',
    'Clients cannot match it, so a call hangs or an error is logged.',
    'Answer each request once, with its id unchanged in value and type. Never answer a notification.',
  ),
  'bad-result': error(
    'output',
    'Its results lack fields that 2026-07-28 requires',
    'Clients that validate results reject them.',
    'Give each result a resultType, and lists and server/discover also ttlMs and cacheScope.',
  ),
  'modern-request': error(
    'output',
    'It sends requests to a 2026-07-28 client',
    'Such a client never answers.',
    'Ask for input in a result of the type "input_required".',
  ),
  'unoffered-request': warning(
    'output',
    'It sends requests that the client did not offer to take',
    'Hosts without that capability refuse them.',
    'Check the capabilities in initialize before asking.',
  ),
  'odd-envelope': warning(
    'output',
    'It wraps messages in an unusual way',
    'Strict clients drop them.',
    'Send single messages with only the keys of JSON-RPC. Data of your own belongs in _meta.',
  ),
  'long-line': warning(
    'output',
    'It sends a line longer than maxLineBytes',
    'That call fails, and some clients disconnect.',
    'Send long lists in pages, or raise maxLineBytes.',
  ),
  'stderr-flood': warning(
    'output',
    'It floods stderr',
    'Under a host that does not read stderr, the pipe fills and the server hangs.',
    'Log less by default.',
  ),
  'stderr-escapes': warning(
    'output',
    'It writes terminal escapes to stderr',
    "They garble the host's logs.",
    'Use colour only when stderr is a terminal.',
  ),
  'list-failed': error(
    'lists',
    'It does not deliver a list that it declares',
    'Hosts show nothing of that kind, or mark the server as failed.',
    'Answer with the list, even an empty one, or remove the capability.',
  ),
  'undeclared-tools': error(
    'lists',
    'It has tools but does not declare them',
    'Hosts never ask for them.',
    'Add "tools": {} to its capabilities.',
  ),
  'malformed-item': error(
    'lists',
    'It lists malformed items',
    'Strict clients refuse the whole list, good items included.',
    'Correct each item named above.',
  ),
  'bad-schema': error(
    'lists',
    'Its tools have invalid JSON Schemas',
    "Validators refuse the tool, and a model's API may refuse the whole request.",
    'Correct each keyword named above.',
  ),
  'unportable-schema': warning(
    'lists',
    'Its tools have valid schemas that big hosts refuse',
    'Those hosts drop the tool, or fail every request to the model while it is listed.',
    'Keep the root a plain object and check alternatives in the handler. Give each array "items", if only {}. Rename such properties.',
  ),
  'needs-tasks': warning(
    'lists',
    'It has tools that can be called only as tasks',
    'A host without tasks shows them to the model, and every call fails.',
    'Set execution.taskSupport to "optional", and answer a plain call too.',
  ),
  'large-definitions': warning(
    'lists',
    "Its tool definitions take much of a model's context",
    'A host that sends them with every request pays for them each time, and has less room for the work.',
    'Shorten the largest descriptions and schemas, or offer fewer tools.',
  ),
  'tool-name': warning(
    'lists',
    'Its tools have awkward names',
    "A model's API may refuse the name, and of two alike only one can be called.",
    'Give each tool a name of its own, of at most 128 letters, digits, "_", "-" and ".".',
  ),
  'endless-list': warning(
    'lists',
    'Its pages do not end',
    'Clients loop for ever, or give up on the list.',
    'Move the cursor on with each page, and leave nextCursor out of the last.',
  ),
  'fragile-pages': warning(
    'lists',
    'Its pages are hard to follow',
    'Some clients stop early and miss the rest of the list.',
    'Use cursors that are not empty, and fewer, larger pages.',
  ),
  'unknown-unanswered': error(
    'bad input',
    'It gives no error for an unknown method',
    'A client that tries a newer feature hangs, loses the server, or believes that it worked.',
    'Answer with the error -32601 and go on.',
  ),
  'unknown-miscoded': warning(
    'bad input',
    'It gives an unknown method the wrong error code',
    'Clients take a missing feature for a failure.',
    'Answer with the error -32601.',
  ),
  'broken-json-fatal': warning(
    'bad input',
    'It does not survive a line of broken JSON',
    'One bad line ends the session and every call in it.',
    'Catch the parse error, answer with -32700, and read on.',
  ),
  'ignores-eof': warning(
    'shutdown',
    'It keeps running when its input ends',
    'Hosts must wait and then kill it, and it outlives a host that crashes.',
    'Exit when stdin ends, whatever timers or sockets are open.',
  ),
  'ignores-sigterm': warning(
    'shutdown',
    'It keeps running after SIGTERM',
    'Hosts must use SIGKILL, which gives it no time to clean up.',
    'Exit at the end of the SIGTERM handler.',
  ),
  'leaves-processes': warning(
    'shutdown',
    'It leaves processes behind',
    'They pile up with each restart, and keep their ports, locks and pipes.',
    'End its children before it exits. In a wrapper script, start the server with exec.',
  ),
} satisfies Record<string, Fault>;

export type FaultCode = keyof typeof FAULTS;
