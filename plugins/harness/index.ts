export * from './edit/index.ts';
export * from './places/index.ts';
