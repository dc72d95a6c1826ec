import {
  type Awaitable,
  ExplainedError,
  type Fields,
  type Logger,
  quote,
} from '../../../../src/base/index.ts';
import { UnknownEntry } from '../definition/visibility.ts';
import type { NamedKind } from '../service.ts';
import type { IncomingContext } from '../session/incoming-context.ts';
import { type Claim, gather, type Listing, type Mount } from './mount.ts';

const MAX_WARNINGS = 1000;

type Route = Pick<Claim, 'mount' | 'name'>;

/** Finds the mount that a tool's or a prompt's name belongs to. Where two have one name, the first keeps it. */
export class NameRoutes {
  readonly #mounts: readonly Mount[];
  readonly #warned = new Set<string>();

  /** `mounts` is the server's own list, which changes as it does. */
  constructor(mounts: readonly Mount[]) {
    this.#mounts = mounts;
  }

  *names(kind: NamedKind): Generator<string> {
    for (const mount of this.#mounts)
      for (const name of mount.source.names?.(kind) ?? []) yield mount.servedName(name);
  }

  /** Throws if `added` defines a name that is taken. */
  refuseClashes(added: Mount): void {
    for (const kind of ['tools', 'prompts'] as const) {
      const names = [...(added.source.names?.(kind) ?? [])];
      const taken = new Set(names.length > 0 ? this.names(kind) : []);
      for (const name of names) {
        const served = added.servedName(name);
        const owner =
          this.owner(kind, served)?.mount ??
          (taken.has(served) ? this.#mounts.findLast((mount) => mount.mayHave(served)) : undefined);
        if (owner)
          throw new ExplainedError(
            `Cannot mount ${quote(added.label)}: ${clash(kind, served, owner, added)}. Give it a prefix of its own, or rename one.`,
          );
      }
    }
  }

  /** The earliest claim to `served`. With a logger, a clash is logged, once. */
  owner(kind: NamedKind, served: string, logger?: Logger): Claim | undefined {
    let first: Claim | undefined;
    for (const mount of this.#mounts) {
      const claim = mount.claim(kind, served);
      if (!claim) continue;
      const [winner, loser] = first && first.since <= claim.since ? [first, claim] : [claim, first];
      if (loser && logger) this.#warn(clash(kind, served, winner.mount, loser.mount), logger);
      first = winner;
    }
    return first;
  }

  /** A name that had to be hashed may also be called as it is, after the prefix. Returns the hashed form. */
  listedName(kind: NamedKind, served: string): string {
    for (const mount of this.#mounts) {
      const name = mount.unprefixed(served);
      if (name === undefined || mount.servedName(name) === served) continue;
      const owner = this.owner(kind, served);
      return owner && owner.mount !== mount ? served : mount.servedName(name);
    }
    return served;
  }

  /** `fallback` gets a name that no mount has. */
  route(
    kind: NamedKind,
    served: string,
    ctx: IncomingContext,
    fallback: Mount | undefined,
  ): Awaitable<Route> {
    const known = this.owner(kind, served, ctx.logger);
    if (known) return known;
    const candidates = this.#mounts.filter((mount, at) => at > 0 && mount.mayHave(served));
    const [only, other] = candidates;
    const name = only === fallback ? served : only?.unprefixed(served);
    if (only && !other && name !== undefined) return { mount: only, name };
    // A server that is the only candidate and cannot list is the cause of the failure, so its error goes on.
    const listing =
      only && !other
        ? only.list(`${kind}/list`, ctx).then((one) => [one])
        : gather(candidates, `${kind}/list`, ctx);
    return listing.then((listings) => {
      for (const { mount, items } of listings) mount.noteNames(kind, items);
      const route = this.owner(kind, served, ctx.logger) ?? (fallback && { mount: fallback, name: served });
      if (route) return route;
      throw unknown(kind, served);
    });
  }

  /** If `mount` hides `served`, returns the error that `route` would have led to had nothing defined it. */
  asUnknown(error: unknown, kind: NamedKind, served: string, mount: Mount): unknown {
    if (!(error instanceof UnknownEntry)) return error;
    const [only, other] = this.#mounts.slice(1).filter((each) => each.mayHave(served));
    return only === mount && !other && mount.unprefixed(served) !== undefined ? error : unknown(kind, served);
  }

  /** The items of all mounts, each under its served name, less those whose name belongs to another. */
  merge(kind: NamedKind, listings: readonly Listing[], logger: Logger): Fields[] {
    const named = listings.map(({ mount, items }) => ({ mount, items: mount.noteNames(kind, items) }));
    const kept = named.flatMap(({ mount, items }) =>
      items.filter(({ name }) => this.owner(kind, name, logger)?.mount === mount),
    );
    return [...new Map(kept.map((item) => [item.name, item])).values()];
  }

  #warn(what: string, logger: Logger): void {
    if (this.#warned.size >= MAX_WARNINGS || this.#warned.has(what)) return;
    this.#warned.add(what);
    logger.warn(`A name is used twice: ${what}. The first keeps it. Give the mount a prefix, or rename one.`);
  }
}

/** Names are not suggested, since a mount's middleware may hide some from this caller. */
function unknown(kind: NamedKind, served: string): Error {
  return new UnknownEntry(`Unknown ${kind.slice(0, -1)} ${quote(served)}. Use a name from ${kind}/list.`);
}

function clash(kind: NamedKind, served: string, first: Mount, second: Mount): string {
  return `${quote(first.label)} and ${quote(second.label)} both have the ${kind.slice(0, -1)} ${quote(served)}`;
}
