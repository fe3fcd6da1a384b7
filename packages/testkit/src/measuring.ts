// For `millrace bench` and the benchmarks. Nothing here is promised to users: it may change in any release.
export { type Footprint, watchFootprint } from './measuring/footprint.ts';
export { mix, ResultDigest } from './measuring/result-digest.ts';
