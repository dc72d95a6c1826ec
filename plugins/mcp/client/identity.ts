import { type Fields, fieldsOf, VERSION } from '../../../src/base/index.ts';
import { type Implementation, withExtension } from '../protocol/index.ts';
import type { ClientHello } from './lifecycle/negotiation.ts';
import { capabilitiesFor, type ClientOptions, type Introduction } from './options.ts';

const { isDeepStrictEqual } = process.getBuiltinModule('node:util');

const DEFAULT_CLIENT_INFO = { name: 'wakeloop', version: VERSION };

/** A legacy server learns these before a proxy knows any peer. A peer that lacks one is refused when it is asked. */
const PROXY_CAPABILITIES = {
  elicitation: { form: {}, url: {} },
  sampling: { tools: {} },
  roots: { listChanged: true },
};

/** What a client says of itself. Its capabilities grow when it gains an extension or a proxy. */
export class ClientIdentity implements ClientHello {
  clientInfo: Implementation;
  /** Replaced at each change, so a reader can tell a change by comparing. */
  capabilities: Fields;
  readonly #options: ClientOptions;
  #extensions: Fields | undefined;
  #isProxied = false;
  #introduced: Fields | undefined;

  constructor(options: ClientOptions) {
    this.#options = options;
    this.clientInfo = options.clientInfo ?? DEFAULT_CLIENT_INFO;
    this.capabilities = this.#declared();
  }

  addExtension(name: unknown, settings: unknown): void {
    const extensions = withExtension(this.#extensions, name, settings);
    // New capabilities would outdate the kept lists and a lazy server's copy.
    if (isDeepStrictEqual(extensions, this.#extensions)) return;
    this.#extensions = extensions;
    this.capabilities = this.#declared();
  }

  addProxyCapabilities(): void {
    this.#isProxied = true;
    this.capabilities = this.#declared();
  }

  introduceAs({ clientInfo, capabilities }: Introduction): void {
    this.clientInfo = clientInfo ?? this.#options.clientInfo ?? DEFAULT_CLIENT_INFO;
    this.#introduced = { ...capabilities };
    this.capabilities = this.#declared();
  }

  /** Returns `capabilities` with the client's extensions laid over any that they have. */
  withExtensions(capabilities: Fields): Fields {
    if (!this.#extensions) return capabilities;
    return { ...capabilities, extensions: { ...fieldsOf(capabilities.extensions), ...this.#extensions } };
  }

  #declared(): Fields {
    if (this.#introduced) return this.withExtensions({ ...this.#introduced });
    return this.withExtensions({
      ...capabilitiesFor(this.#options),
      ...(this.#isProxied && PROXY_CAPABILITIES),
      ...this.#options.capabilities,
    });
  }
}
