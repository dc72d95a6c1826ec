import { type CallOptions, type Client, ConnectionError } from '../../mcp/index.ts';
import type * as Mcp from '../../mcp/index.ts';
import type { NamedServer } from '../servers.ts';
import { explain } from '../task.ts';

/** What `mcp:list` found out about a server. `--json` prints it as it is. */
export interface Survey {
  name: string;
  section: NamedServer['section'];
  status: 'connected' | 'disabled' | 'skipped' | 'error';
  notes: readonly string[];
  error?: string;
  /** Present if the error is one that `mcp:login` mends. */
  needsLogin?: true;
  protocolVersion?: string;
  serverInfo?: Mcp.Implementation;
  startMs?: number;
  toolCount?: number;
  instructions?: string;
  tools?: Mcp.Tool[];
  resources?: Mcp.Resource[];
  resourceTemplates?: Mcp.ResourceTemplate[];
  prompts?: Mcp.Prompt[];
}

/**
 * Starts the server and asks what it offers. It never rejects: an error is returned with what was learnt
 * before it.
 */
export async function survey(
  server: NamedServer,
  depth: 'brief' | 'full',
  signal: AbortSignal,
): Promise<Survey> {
  const { name, section, disabled } = server;
  const found: Survey = { name, section, status: disabled ? 'disabled' : 'connected', notes: [] };
  if (disabled) return found;
  try {
    const { notes = [], startTimeout } = server.entry();
    found.notes = notes;
    const client = await server.open();
    const began = performance.now();
    await client.start();
    found.startMs = Math.round(performance.now() - began);
    found.protocolVersion = client.protocolVersion;
    found.serverInfo = client.serverInfo;
    const options = { signal, timeout: startTimeout };
    const tools = client.capabilities?.tools ? await client.listTools(options) : [];
    found.toolCount = tools.length;
    if (depth === 'full') await addOffers(Object.assign(found, { tools }), client, options);
    return found;
  } catch (error) {
    return {
      ...found,
      status: 'error',
      error: explain(error),
      ...(asksForLogin(error) && { needsLogin: true }),
    };
  }
}

/** A refusal names the command exactly when a login would help, and so not for an entry's own credentials. */
function asksForLogin(error: unknown): boolean {
  return error instanceof ConnectionError && error.needsLogin;
}

async function addOffers(found: Survey, client: Client, options: CallOptions): Promise<void> {
  const { resources, prompts } = client.capabilities ?? {};
  found.instructions = client.instructions;
  found.resources = resources ? await client.listResources(options) : [];
  found.resourceTemplates = resources ? await client.listResourceTemplates(options) : [];
  found.prompts = prompts ? await client.listPrompts(options) : [];
}
