export * from './edit/index.ts';
export * from './entries/index.ts';
export * from './places/index.ts';
