import type { FunctionFacts, FunctionRole, UserFunction } from '@millrace/core';
import { reachedFrom } from './closures/captured.ts';
import { Closures } from './closures/closures.ts';
import { calledCopiesOf } from './copying/called-copies.ts';
import { compiled } from './lowering/compile.ts';
import { copiesOf } from './lowering/copies.ts';
import { lower } from './lowering/lower.ts';
import { nativeReduce } from './lowering/native-reduce.ts';
import { OutsideSubset } from './lowering/subset.ts';
import type { FunctionText } from './reading/function-text.ts';
import { type Holding, membersRead } from './reading/reads.ts';
import { delegateOf, describeResults } from './reading/results.ts';

/** For each role and each of its inputs, what the parameters hold of that input. */
const INPUTS: Record<FunctionRole, readonly (readonly (Holding | null)[])[]> = {
  map: [['record']],
  filter: [['record']],
  flatMap: [['record']],
  selector: [['record']],
  reduce: [['record', 'record']],
  mapGroup: [['records']],
  reduceGroup: [['records']],
  join: [['record'], [null, 'record']],
  coGroup: [['records'], [null, 'records']],
  add: [[null, 'record']],
  // Their records also go to each other and to the key of `remember`, so they stay whole.
  mapAsync: [],
  onError: [],
  other: [],
};

const MAKES_ONE: readonly FunctionRole[] = ['map', 'reduce', 'mapGroup', 'join'];
const MAKES_MANY: readonly FunctionRole[] = ['flatMap', 'reduceGroup', 'coGroup'];
const RUNS_ON_COLUMNS: readonly FunctionRole[] = ['map', 'filter', 'flatMap', 'selector', 'join'];

function compiledReduce(text: FunctionText): FunctionFacts['compiled'] {
  try {
    return { reduce: nativeReduce(delegateOf(text)) };
  } catch (error) {
    if (error instanceof OutsideSubset) return { whyNot: error.message };
    throw error;
  }
}

/** Analyses a function's text and captured values, for its use in `role`. The function is never called. */
export function describeFunction(fn: UserFunction, role: FunctionRole, closures = new Closures([fn])): FunctionFacts {
  const inputs = INPUTS[role];
  const { root, pure } = closures.of(fn);
  const text = root.kind === 'function' ? root.text : undefined;
  if (!text || text.opaque) {
    const whyNot = text ? 'it uses arguments, eval or sloppy scoping' : 'it has no text to read';
    return { reads: inputs.map(() => null), returns: null, forwards: [], pure, compiled: { whyNot } };
  }
  const reads = inputs.map((given) => membersRead(text, given));
  // Only a pure function is sure to leave alone what lies inside a member that it passes on.
  const unchanged = [0, 1].map((parameter) => {
    const input = inputs.findIndex((given) => given[parameter] === 'record');
    return pure && reads[input] ? input : undefined;
  });
  const many = MAKES_MANY.includes(role);
  const results =
    many || MAKES_ONE.includes(role) ? describeResults(text, many, unchanged) : { returns: null, forwards: [] };
  const patched = [...reachedFrom([root])].find((used) => used.kind === 'function' && used.patched);
  const expression = RUNS_ON_COLUMNS.includes(role) ? lower(text, role === 'join') : undefined;
  const calledCopies = calledCopiesOf(fn, role, closures);
  const facts = {
    reads,
    ...results,
    pure,
    ...(expression && role !== 'join' && { copies: copiesOf(expression, role) }),
    ...(calledCopies && { calledCopies }),
  };
  if (patched) return { ...facts, compiled: { whyNot: 'it uses a built-in that the program has changed' } };
  if (expression)
    return { ...facts, compiled: compiled(expression, role, { pure, reads: role === 'join' ? null : reads[0] }) };
  const whyNot = 'this operator always calls its function';
  return { ...facts, compiled: role === 'reduce' ? compiledReduce(text) : { whyNot } };
}
