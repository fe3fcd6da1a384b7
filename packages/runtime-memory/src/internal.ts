// For the engine. Nothing here is promised to users: it may change in any release.
export { machineCores } from './cores.ts';
