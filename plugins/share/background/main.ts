// The program of the background process. Its last two arguments are its folder and its build.
import { parse } from 'node:path';
import { App } from '../../../src/app/index.ts';
import { mcpProvider } from '../../mcp/index.ts';
import { placeOf } from '../place.ts';
import { BackgroundSketch } from './background-sketch.ts';
import { fileLogger } from './file-logger.ts';

const [folder = '', build = ''] = process.argv.slice(-2);
const place = placeOf(folder, build);

void new App({ root: parse(folder).root, findsFiles: false, logger: fileLogger(place.log) })
  .register(mcpProvider())
  .sketch({ name: 'share', create: (context) => new BackgroundSketch(context, place) })
  .run(['share']);
