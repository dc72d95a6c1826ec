import { ExplainedError } from '../../../src/app/errors.ts';
import type { Sketch, SketchContext } from '../../../src/app/sketch.ts';

export function doctorSketch(_context: SketchContext): Sketch {
  throw new ExplainedError('mcp:doctor has no checks yet.');
}
