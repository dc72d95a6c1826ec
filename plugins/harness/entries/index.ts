// What wrapping, unwrapping and installing do to the entries of a harness's file. Nothing here writes a file.
export { planInstall } from './install.ts';
export { type Launcher, ownLauncher, runningLauncher } from './launcher.ts';
export type { Plan } from './plan.ts';
export { planUnwrap, planWrap } from './wrap.ts';
