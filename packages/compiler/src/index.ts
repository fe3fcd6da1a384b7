export { generate } from './generate.ts';
export { type RecordMaker, recordMaker, recordSource } from './record-maker.ts';
