export * from './conformance/index.ts';
export { model } from './model/runner.ts';
