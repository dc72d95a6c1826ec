// What the folders above need of this one and users cannot import. Keep it short.
export { servedEntry, servingWords } from './served-entry.ts';
