// For millrace's other packages. Nothing here is promised to users: it may change in any release.
export { Closures } from './closures/closures.ts';
export type { Obstacle } from './closures/obstacles.ts';
export { Revival } from './closures/revival.ts';
export { type Shipment, type Shipped, type ShippedFunction, ship } from './closures/shipment.ts';
export { aggregatorCopiesOf, broadcastCopiesOf, type Flow, flowOf } from './copying/called-copies.ts';
export { ANY_ITEM, SECOND_RECORD } from './copying/sketch.ts';
export { describeFunction } from './describe-function.ts';
export { fingerprintsOf } from './fingerprints/fingerprints.ts';
export { packagesNamedIn } from './fingerprints/packages.ts';
export { functionOf } from './lowering/function-of.ts';
export { placeRead } from './lowering/implications.ts';
export { reduceOver } from './lowering/native-reduce.ts';
export { useOfParameter } from './reading/extra-parameter.ts';
export { type NestedReads, nestedReads, type Path } from './reading/nested-reads.ts';
