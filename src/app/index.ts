// The app, its providers, config and sketches.
export { App, type AppOptions } from './app.ts';
export { keepFromChildren } from './child-guard.ts';
export { refuseExtra } from './command-line.ts';
export { readConfigFile } from './config/config-file.ts';
export { anObject, type Layer, Settings } from './config/settings.ts';
export {
  callback,
  check,
  count,
  type Duration,
  duration,
  either,
  flag,
  formatDuration,
  hertz,
  type Kind,
  matching,
  oneOf,
  secret,
  text,
  texts,
  timeout,
} from './config/values.ts';
export { defaultExport, howToInstall, importFile, runLoader } from './import-file.ts';
export { importPeer } from './import-peer.ts';
export type { Provider } from './providers.ts';
export { releaseMemory } from './runtime/release-memory.ts';
export { isSingleExecutable, restartFlags, runtimeFlags } from './runtime/runtime-flags.ts';
export type { ImpliedValue, OptionDefinition, Sketch, SketchContext, SketchDefinition } from './sketch.ts';
export { claimStdout } from './stdout-guard.ts';
export { outliveStrayErrors } from './runtime/stray-errors.ts';
export { encodingOf, isFile, parseText, readBytes, readEnvFile, readTextFile } from './text-file.ts';
export { watchFiles } from './watch-files.ts';
export {
  makeUserFolder,
  pruneUserFolder,
  readUserFile,
  userPath,
  writeUserFile,
} from './storage/user-files.ts';
