import { type Expression, isPromise, pathOf } from '@millrace/core';
import { mustCall, type Operand, type Rows, scalar, seenAs } from '../operands/operand.ts';
import { isPrimitive, operandOfValues, valuesOf } from '../operands/values.ts';
import { generated, NO_OWNER } from './loops.ts';

/** The kinds of expression that take the values of all their operands. */
export type Operation = Exclude<
  Expression,
  {
    kind:
      | 'parameter'
      | 'broadcasts'
      | 'constant'
      | 'captured'
      | 'regexp'
      | 'builtIn'
      | 'self'
      | 'conditional'
      | 'each'
      | 'after'
      | 'throw'
      | 'unknown';
  }
>;

const HELPERS = {
  element(iterable: Iterable<unknown>, index: number): unknown {
    if (Array.isArray(iterable)) return iterable[index];
    // Any other iterator would be used up.
    return typeof iterable === 'string' ? [...iterable][index] : mustCall();
  },
  rest(object: object, without: readonly string[]): object {
    const { ...copy } = object;
    for (const name of without) Reflect.deleteProperty(copy, name);
    return copy;
  },
};

/** An operation as JavaScript, given that of its operands. Names and other text come in through `detail`. */
function formulaOf(operation: Operation, [first, ...others]: readonly string[]): { source: string; detail?: unknown } {
  const all = first === undefined ? [] : [first, ...others];
  switch (operation.kind) {
    case 'member':
      return { source: `${first}[detail]`, detail: operation.name };
    case 'lookup':
      return { source: `${first}[${others}]` };
    case 'element':
      return { source: `element(${first}, detail)`, detail: operation.index };
    case 'rest':
      return { source: `rest(${first}, detail)`, detail: operation.without };
    case 'unary':
      return { source: `${operation.op} ${first}` };
    case 'binary':
      return { source: `${first} ${operation.op} ${others}` };
    case 'array':
      return { source: `[${all}]` };
    case 'template':
      return { source: `\`${all.map((part) => `\${${part}}`).join('')}\`` };
    case 'object': {
      const { entries } = operation;
      const members = entries.map(({ name }, i) => (name === undefined ? `...${all[i]}` : `[detail[${i}]]: ${all[i]}`));
      return { source: `({ ${members} })`, detail: entries.map(({ name }) => name) };
    }
    case 'method':
      return { source: `${first}[detail](${others})`, detail: operation.name };
    case 'call':
      return { source: `(0, ${first})(${others})` };
    case 'new':
      return { source: `new (${first})(${others})` };
    case 'closure':
      return {
        source: `detail(${all})`,
        detail: generated(NO_OWNER, operation.source, () => `return ${operation.source};`),
      };
  }
}

/** Whether operands may share objects. Each gets its own copies, which would break that sharing. */
function mayShareObjects(rows: Rows, parts: readonly Expression[], operands: readonly Operand[]): boolean {
  const holdsObjects = (operand: Operand) => {
    if (operand.kind === 'values') return !Array.prototype.every.call(operand.values, isPrimitive);
    return operand.kind !== 'scalar' && ['date', 'object', 'mixed'].includes(seenAs(operand));
  };
  const varying = operands.filter(({ kind }) => kind !== 'scalar');
  if (rows.length === 0 || varying.length < 2 || varying.every(({ kind }) => kind === 'values')) return false;
  const holders = parts.filter((_, i) => holdsObjects(operands[i]));
  const areApart = (a: Expression, b: Expression) => {
    const [first, second] = [pathOf(a), pathOf(b)];
    if (first && second) return first.some((member, i) => i < second.length && String(member) !== String(second[i]));
    return a !== b && (a.kind === 'new' || b.kind === 'new');
  };
  return holders.some((a, i) => holders.slice(0, i).some((b) => !areApart(a, b)));
}

/** Has JavaScript itself carry out one operation for each row, or once if all operands are scalars. */
export function callForEachRow(
  rows: Rows,
  operation: Operation,
  parts: readonly Expression[],
  operands: readonly Operand[],
): Operand {
  const comparesValues =
    operation.kind === 'template' || (operation.kind === 'binary' && !operation.op.match(/^[=!]=/));
  if (!comparesValues && mayShareObjects(rows, parts, operands)) mustCall();
  const isScalar = operands.every(({ kind }) => kind === 'scalar');
  const inputs = operands.map((operand) => (operand.kind === 'scalar' ? operand.value : valuesOf(rows, operand)));
  const { source, detail } = formulaOf(
    operation,
    operands.map(({ kind }, i) => (kind === 'scalar' ? `a${i}` : `a${i}[i]`)),
  );
  const owner = [detail, ...inputs].find((each) => typeof each === 'function') as object | undefined;
  const loop = generated<(length: number, detail: unknown, inputs: unknown[]) => unknown[]>(
    (operation.kind !== 'method' && owner) || NO_OWNER,
    `${source}\0${typeof detail === 'function' ? '' : String(detail)}`,
    () => `return (length, detail, inputs) => {
      ${inputs.map((_, i) => `const a${i} = inputs[${i}];`).join(' ')}
      const out = new Array(length);
      for (let i = 0; i < length; i++) out[i] = ${source};
      return out;
    };`,
    HELPERS,
  );
  let values: unknown[];
  try {
    values = loop(isScalar ? 1 : rows.length, detail, inputs);
  } catch {
    // Calling the function throws the error of the first row that has one.
    return mustCall();
  }
  // An asynchronous function gets its own error.
  if (isPromise(values[0])) mustCall();
  return isScalar ? scalar(values[0]) : operandOfValues(rows, values);
}
