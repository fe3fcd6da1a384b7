export { describeFunction } from './describe-function.ts';
export { generate } from './generate.ts';
export { impliedConditions, placeRead } from './lowering/implications.ts';
export { type RecordMaker, recordMaker, recordSource } from './record-maker.ts';
export { reviveFunction, type ShippedFunction, shipFunction } from './shipping.ts';
