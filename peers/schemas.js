// Schema libraries, for tests, which cannot resolve them from their own folder.
export { toStandardJsonSchema } from '@valibot/to-json-schema';
export { type } from 'arktype';
export * as v from 'valibot';
export { z } from 'zod';
