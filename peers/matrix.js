// What the test matrix needs beyond the other files here, since it cannot resolve them from its own folder.
export { Ajv } from 'ajv';
export { Ajv2020 } from 'ajv/dist/2020.js';
export { default as addFormats } from 'ajv-formats';
