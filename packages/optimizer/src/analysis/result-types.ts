import { type Aggregator, type DataType, MOST_DECIMAL_DIGITS, TYPES } from '@millrace/core';

/** Whether every value is a JavaScript number or null, and none a bigint. */
export function isAlwaysNumber(type: DataType): boolean {
  if (type.kind === 'integer') return type.bits < 64;
  return type.kind === 'float' || (type.kind === 'decimal' && type.scale > 0);
}

function typeOfSum(input: DataType): DataType {
  if (input.kind === 'decimal') return { ...input, precision: MOST_DECIMAL_DIGITS };
  if (input.kind === 'integer') return input.bigint ? input : TYPES.int64;
  return input.kind === 'float' ? TYPES.float64 : TYPES.any;
}

/** The type of an aggregator's results, given that of what it selects. */
export function typeOfAggregate(kind: Aggregator<unknown, unknown>['kind'], input: DataType): DataType {
  switch (kind) {
    case 'count':
    case 'countDistinct':
      return TYPES.int64;
    case 'sum':
      return typeOfSum(input);
    case 'mean':
    case 'stddev':
    case 'quantile':
      return TYPES.float64;
    case 'min':
    case 'max':
    case 'first':
    case 'last':
      return input;
    case 'list':
      return { kind: 'list', item: input };
    case 'custom':
      return TYPES.any;
  }
}
