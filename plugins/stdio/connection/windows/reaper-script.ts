/** Prints a line for each process: its pid, its parent's, and its start in milliseconds since 1970. */
const POWERSHELL =
  "Get-CimInstance Win32_Process | Where-Object { $_.CommandLine -notlike '* wakeloop-share *' } | ForEach-Object " +
  "{ '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, [long](($_.CreationDate.ToFileTimeUtc() - 116444736000000000) / 10000) }";

/** Writes the same lines to a file through Windows Script Host, for a machine whose policy blocks PowerShell. */
const JSCRIPT = String.raw`
function field(process, name) {
  try { return process.Properties_.Item(name).Value; } catch (error) { return ''; }
}
var service = new ActiveXObject('WbemScripting.SWbemLocator').ConnectServer('.', 'root\\cimv2');
var all = service.ExecQuery('SELECT * FROM Win32_Process');
var list = new ActiveXObject('Scripting.FileSystemObject').CreateTextFile(WScript.ScriptFullName + '.txt');
for (var index = 0; index < all.Count; index++) {
  var each = all.ItemIndex(index);
  var at = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)\.(\d{3})\d{3}([+-]\d+)$/.exec(field(each, 'CreationDate'));
  var start = at ? Date.UTC(+at[1], at[2] - 1, +at[3], +at[4], at[5] - at[8], +at[6], +at[7]) : '';
  if (!/ wakeloop-share /.test(field(each, 'CommandLine')))
    list.WriteLine(field(each, 'ProcessId') + ' ' + field(each, 'ParentProcessId') + ' ' + start);
}
list.Close();`;

/**
 * The program of the reaper on Windows, as text, so that no bundler changes it. Each line of its input is a `Root` as JSON.
 * It prints a root's `id` when it has swept that tree, and sweeps all that are left when its input ends. The background
 * process of sharing is left out of the lists, since it belongs to all its clients.
 */
export const REAPER_SCRIPT: string = String.raw`// wakeloop: ends the MCP servers of a host that is gone
const [childProcess, fs, os, path, readline] = ['child_process', 'fs', 'os', 'path', 'readline'].map(
  (name) => process.getBuiltinModule('node:' + name),
);

function run(program, args, stdio) {
  const file = path.join(process.env.SystemRoot, 'System32', program);
  return childProcess.spawnSync(file, args, { stdio, encoding: 'latin1', timeout: 20000, windowsHide: true }).stdout ?? '';
}

function rowsIn(text) {
  return Array.from(text.matchAll(/^(\d+) (\d+) (\d*)\r?\n/gm), ([, pid, parent, start]) => (
    { pid: Number(pid), parent: Number(parent), start: start ? Number(start) : undefined }
  ));
}

function listProcesses() {
  const query = ${JSON.stringify(POWERSHELL)};
  const rows = rowsIn(run('WindowsPowerShell/v1.0/powershell.exe', ['-NoProfile', '-NonInteractive', '-Command', query]));
  if (rows.length > 0) return rows;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'wakeloop-'));
  try {
    const script = path.join(folder, 'processes.js');
    fs.writeFileSync(script, ${JSON.stringify(JSCRIPT)});
    run('cscript.exe', ['//B', script], 'ignore');
    return rowsIn(fs.readFileSync(script + '.txt', 'latin1'));
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

// Adds the descendants that are new to the family, and returns its members that run. A pid proves nothing alone: a member
// started between its "from" and "to", and its children between its "from" and "until".
function survivorsOf(family) {
  const rows = listProcesses();
  if (rows.length === 0) throw new Error('The processes could not be listed.');
  const survivors = [];
  for (const member of family) {
    const { pid, from = 0, to = Infinity } = member;
    const holder = rows.find((row) => row.pid === pid);
    const startsBy = ({ start }, last) => start === undefined || (start >= from && start <= last);
    if (holder && member.until === undefined && startsBy(holder, to)) survivors.push(member);
    else {
      member.until = Math.min(member.until ?? Date.now(), (holder?.start ?? Infinity) - 1);
      if (holder && holder.start === undefined) continue;
    }
    for (const row of rows) {
      const isKnown = family.some((each) => each.pid === row.pid && each.from === row.start);
      if (row.parent === pid && !isKnown && startsBy(row, member.until ?? Infinity))
        family.push({ pid: row.pid, from: row.start, to: row.start });
    }
  }
  return survivors;
}

// Parents end first, so that none starts a child anew. A further round finds a child that began after the list was made.
function sweep(family) {
  for (let round = 0; round < 3; round++) {
    const survivors = survivorsOf(family);
    if (survivors.length === 0) return;
    for (const member of survivors) {
      attempt(() => process.kill(member.pid, 'SIGKILL'));
      member.until = Date.now();
    }
  }
}

// A process that has just left, or a list that failed, must not stop the rest of the work.
function attempt(step) {
  try {
    return step();
  } catch {}
}

const roots = new Map();
process.stdout.on('error', () => {});
process.stdin.on('error', () => input.close());
const input = readline.createInterface({ input: process.stdin }).on('error', () => {});
input.on('line', (line) => attempt(() => {
  const root = JSON.parse(line);
  if (!root.sweep) return roots.set(root.id, root);
  roots.delete(root.id);
  try {
    sweep([root]);
  } catch {
    return roots.set(root.id, root);
  }
  process.stdout.write(root.id + '\n');
}));
// The servers get a second to leave by themselves. They are listed first, since a parent that leaves hides its children.
input.once('close', () => {
  const family = [...roots.values()];
  if (family.length > 0 && attempt(() => survivorsOf(family))?.length !== 0)
    setTimeout(() => attempt(() => sweep(family)), 1000);
});`;
