// Web frameworks, for tests, which cannot resolve them from their own folder.
export { getRequestListener } from '@hono/node-server';
export { default as express } from 'express';
export { Hono } from 'hono';
