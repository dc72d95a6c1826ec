/** The requests in which a server may ask its client something. */
export const ASKING_METHODS: ReadonlySet<string> = new Set(['tools/call', 'prompts/get', 'resources/read']);

/** Each list request, and the key of its items in the result. */
export const LISTS = {
  'tools/list': 'tools',
  'prompts/list': 'prompts',
  'resources/list': 'resources',
  'resources/templates/list': 'resourceTemplates',
} as const;

export type ListMethod = keyof typeof LISTS;

/** The requests whose modern results carry `ttlMs` and `cacheScope`. */
export const CACHEABLE_METHODS: ReadonlySet<string> = new Set([
  ...Object.keys(LISTS),
  'resources/read',
  'server/discover',
]);

export const LEGACY_ONLY_METHODS: ReadonlySet<string> = new Set([
  'initialize',
  'ping',
  'logging/setLevel',
  'resources/subscribe',
  'resources/unsubscribe',
]);

export const LIST_KINDS = ['tools', 'prompts', 'resources'] as const;

/** A list that can change. Templates count as resources. */
export type ListKind = (typeof LIST_KINDS)[number];

export type QuestionMethod = 'elicitation/create' | 'sampling/createMessage' | 'roots/list';
