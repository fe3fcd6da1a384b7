// For the engine and the benchmarks. Nothing here is promised to users: it may change in any release.
export { sorters } from './sorters.ts';
