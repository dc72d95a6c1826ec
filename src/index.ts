/// <reference types="node" preserve="true" />
export { App, type AppOptions } from './app/app.ts';
export type { Duration } from './app/config/values.ts';
export type { Logger } from './app/logger.ts';
export type { Provider } from './app/providers.ts';
export type { Sketch, SketchContext, SketchDefinition } from './app/sketch.ts';
export type { Clock, Timer } from './loop/clock.ts';
export { Loop, type LoopOptions } from './loop/loop.ts';
export type { Fired, SourceHandle, Wake, WakeSource } from './loop/wake.ts';
