// What the folders above need of this one and users cannot import. Keep it short.
export { askAll } from './client/control.ts';
export { type Status, statusIn } from './protocol.ts';
