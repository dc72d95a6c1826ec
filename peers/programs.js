import { join } from 'node:path';

const installed = (path) => join(import.meta.dirname, 'node_modules', path);

/** Scripts to run with Node. */
export const everythingServer = installed('@modelcontextprotocol/server-everything/dist/index.js');
export const filesystemServer = installed('@modelcontextprotocol/server-filesystem/dist/index.js');
export const memoryServer = installed('@modelcontextprotocol/server-memory/dist/index.js');
export const conformance = installed('@modelcontextprotocol/conformance/dist/index.js');

/** Executables. They are optional dependencies, so a platform may lack them. */
export const node22 = installed('node22/bin/node');
export const node24 = installed('node24/bin/node');
