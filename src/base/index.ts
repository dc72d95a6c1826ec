// Errors, the logger, checks of `unknown`, promises and printable text.
export * from './builtin.ts';
export * from './busy-map.ts';
export * from './bytes.ts';
export * from './errors.ts';
export * from './logger.ts';
export * from './memory-account.ts';
export * from './nearest.ts';
export * from './printable.ts';
export * from './promises.ts';
export * from './secrets/secrets.ts';
export * from './unknown.ts';
export * from './version.ts';
export * from './web-url.ts';
export * from './secrets/written-secrets.ts';
