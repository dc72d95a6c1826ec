/**
 * Has V8 compact its heap and hand the free pages back to the system, which it does by itself only in a process that stays
 * busy. It blocks for some milliseconds, so it is for a process that expects to rest. Outside Node it does nothing.
 */
export function releaseMemory(): void {
  // Deno would ask its user for a permission.
  if (process.versions.bun || process.versions.deno) return;
  try {
    // A session within the process opens no port.
    const session = new (process.getBuiltinModule('node:inspector').Session)();
    session.connect();
    // V8 holds a lock during the callback, which disconnecting needs too.
    session.post('HeapProfiler.collectGarbage', () => setImmediate(() => session.disconnect()));
  } catch {
    // Node may be built without an inspector, and its permission model refuses one.
  }
}
