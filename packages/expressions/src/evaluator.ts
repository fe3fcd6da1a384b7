import { type Expression, operandsOf, resultOf } from '@millrace/core';
import type { Evaluation } from './evaluation.ts';
import { eachOf } from './items.ts';
import { interleave } from './operands/interleave.ts';
import {
  decoded,
  mustCall,
  type Operand,
  picked,
  type Rows,
  type Scalar,
  type Selection,
  scalar,
  seenAs,
} from './operands/operand.ts';
import { valuesOf } from './operands/values.ts';
import { formulaOf, isNumeric } from './operators/arithmetic.ts';
import { callForEachRow, type Operation } from './operators/calls.ts';
import { comparedRows, isNeverOfType, nullishRows, truthyRows } from './operators/comparisons.ts';
import { floatColumn, numbersOf, type Term } from './operators/numbers.ts';
import { onColumns } from './operators/operations.ts';
import { noRows, otherRows, truthsOf, within } from './operators/selections.ts';

const COMPARISONS = new Set(['<', '<=', '>', '>=', '===', '!==', '==', '!=']);
/** Operations that hand their operands on without looking at them. */
const CONTAINERS = new Set(['object', 'array', 'rest']);

function isTest(expression: Expression): boolean {
  if (expression.kind === 'unary') return expression.op === '!';
  if (expression.kind !== 'binary') return false;
  const { op, left, right } = expression;
  return COMPARISONS.has(op) || ((op === '&&' || op === '||') && isTest(left) && isTest(right));
}

/** The rows that an evaluator's rows are picked from. */
interface Around extends Selection {
  readonly evaluator: Evaluator;
}

/** One of two ways that rows can take. */
export interface Branch extends Selection {
  readonly evaluator: Evaluator;
  readonly expression: Expression;
}

/**
 * Evaluates expressions for some rows, an operation at a time. What JavaScript would skip is skipped: the rest of a
 * conjunction, a branch and the body of a loop each get an evaluator for just the rows that reach them.
 */
export class Evaluator {
  readonly rows: Rows;
  readonly #evaluation: Evaluation;
  readonly #around: Around | undefined;
  readonly #parameters = new Map<number, Operand>();
  readonly #known = new Map<Expression, Operand>();

  constructor(evaluation: Evaluation, length: number, around?: Around) {
    this.rows = { scratch: evaluation.scratch, length };
    this.#evaluation = evaluation;
    this.#around = around;
  }

  withParameter(index: number, operand: Operand): this {
    this.#parameters.set(index, operand);
    return this;
  }

  /** An evaluator for the rows at some picks, which may repeat. */
  over({ picks, count }: Selection): Evaluator {
    return new Evaluator(this.#evaluation, count, { evaluator: this, picks, count });
  }

  value(expression: Expression): Operand {
    const known = this.#known.get(expression);
    if (known) return known;
    const operand = this.#ready(expression) ?? this.#forced(this.#workOut(expression));
    this.#known.set(expression, operand);
    return operand;
  }

  /** Works out the locals that come before an expression's result, and gives what is left. */
  afterLocals(expression: Expression): Expression {
    if (expression.kind !== 'after') return expression;
    for (const first of expression.first) this.value(first);
    return this.afterLocals(expression.value);
  }

  /** The rows in which an expression is truthy. */
  select(expression: Expression): Selection {
    const ready = this.#ready(expression);
    return ready ? this.#truthy(ready) : this.#test(expression);
  }

  /** The ways that rows take through a choice. One that no row takes is left out. */
  branches(expression: Expression): Branch[] | undefined {
    let ways: [taken: Selection, yes: Expression, no: Expression];
    if (expression.kind === 'conditional') ways = [this.select(expression.test), expression.yes, expression.no];
    else if (expression.kind !== 'binary') return undefined;
    else {
      const { op, left, right } = expression;
      if (op === '??') ways = [nullishRows(this.rows, decoded(this.rows, this.value(left))), right, left];
      else if (op === '&&') ways = [this.#truthy(this.value(left)), right, left];
      else if (op === '||') ways = [this.#truthy(this.value(left)), left, right];
      else return undefined;
    }
    const [taken, yes, no] = ways;
    const branch = (selection: Selection, way: Expression): Branch[] =>
      selection.count === 0 ? [] : [{ ...selection, evaluator: this.#narrowed(selection), expression: way }];
    return [...branch(taken, yes), ...(taken.count < this.rows.length ? branch(otherRows(this.rows, taken), no) : [])];
  }

  /** Whether an expression has a value already, or gets one without being worked out for these rows. */
  isReady(expression: Expression): boolean {
    return this.#ready(expression) !== undefined;
  }

  #narrowed(selection: Selection): Evaluator {
    return selection.count === this.rows.length ? this : this.over(selection);
  }

  #ready(expression: Expression): Operand | undefined {
    const { reads } = this.#evaluation.inputsOf(expression);
    const operand =
      reads.size === 0 ? this.#constant(expression) : (this.#inherited(expression) ?? this.#byEntry(expression));
    if (operand) this.#known.set(expression, operand);
    return operand;
  }

  #constant(expression: Expression): Scalar {
    const evaluation = this.#evaluation;
    let constant = evaluation.constants.get(expression);
    if (!constant) {
      const one = new Evaluator(evaluation, 1);
      constant = scalar(valuesOf(one.rows, one.#forced(one.#workOut(expression)))[0]);
      evaluation.constants.set(expression, constant);
    }
    return constant;
  }

  #inherited(expression: Expression): Operand | undefined {
    let operand = this.#known.get(expression);
    if (!operand && expression.kind === 'parameter') operand = this.#parameters.get(expression.index);
    if (operand || !this.#around) return operand;
    const { evaluator } = this.#around;
    const outer = evaluator.#inherited(expression);
    operand = outer && picked(this.rows.scratch, outer, evaluator.rows.length, this.#around);
    if (operand) this.#known.set(expression, operand);
    return operand;
  }

  /** An expression of one dictionary column is worked out for each entry, and not for each row. */
  #byEntry(expression: Expression): Operand | undefined {
    const evaluation = this.#evaluation;
    const { reads, costly } = evaluation.inputsOf(expression);
    const [read] = reads.values();
    if (reads.size > 1 || read === expression || CONTAINERS.has(resultOf(expression).kind)) return undefined;
    const column = this.value(read);
    if (column.kind !== 'dictionary' || !(costly || seenAs(column) === 'string')) return undefined;
    if (read === resultOf(expression)) return undefined;
    return evaluation.entryResults(expression, this.rows, column)?.over(this.rows, column, ({ length }, entries) => {
      const evaluator = new Evaluator(evaluation, length);
      evaluator.#known.set(read, entries);
      return evaluator.value(expression);
    });
  }

  #truthy(operand: Operand): Selection {
    const { rows } = this;
    const plain = decoded(rows, operand);
    return (
      truthyRows(rows, plain) ?? (truthyRows(rows, { kind: 'values', values: valuesOf(rows, plain) }) as Selection)
    );
  }

  #test(expression: Expression): Selection {
    const { rows } = this;
    if (expression.kind === 'after') return this.select(this.afterLocals(expression));
    if (expression.kind === 'unary' && expression.op === '!') return otherRows(rows, this.select(expression.of));
    if (expression.kind === 'conditional') {
      const branches = this.branches(expression) as Branch[];
      return branches.length === 1 ? this.select(branches[0].expression) : this.#truthy(this.#merged(branches));
    }
    if (expression.kind !== 'binary') return this.#truthy(this.value(expression));
    const { op, left, right } = expression;
    if (op === '&&') {
      const kept = this.select(left);
      return kept.count === 0 ? kept : within(rows, kept, this.#narrowed(kept).select(right));
    }
    if (op === '||') {
      const kept = this.select(left);
      if (kept.count === rows.length) return kept;
      const others = otherRows(rows, kept);
      const inner = this.#narrowed(others);
      return otherRows(rows, within(rows, others, otherRows(inner.rows, inner.select(right))));
    }
    if (!COMPARISONS.has(op)) return this.#truthy(this.value(expression));
    const isTypeTest = op === '===' && left.kind === 'unary' && left.op === 'typeof' && right.kind === 'constant';
    if (isTypeTest && isNeverOfType(this.value(left.of), right.value)) return noRows(rows);
    const operands = [left, right].map((side) => decoded(rows, this.value(side)));
    return comparedRows(rows, op, operands[0], operands[1]) ?? this.#truthy(this.#called(expression, operands));
  }

  #forced(result: Operand | Term): Operand {
    return result.kind === 'term' ? floatColumn(numbersOf(this.rows, result)) : result;
  }

  #merged(branches: readonly Branch[]): Operand {
    const parts = branches.map((branch) => ({ ...branch, operand: branch.evaluator.value(branch.expression) }));
    return interleave(this.rows, parts);
  }

  #workOut(expression: Expression): Operand | Term {
    const { outside } = this.#evaluation;
    if (isTest(expression)) return truthsOf(this.rows, this.#test(expression));
    const branches = this.branches(expression);
    if (branches) return this.#merged(branches);
    switch (expression.kind) {
      case 'constant':
        return scalar(expression.value);
      case 'captured':
        return scalar(outside.captured(expression.index));
      case 'broadcasts':
        return scalar(outside.broadcasts);
      case 'self':
        return scalar(outside.self);
      case 'regexp':
        return scalar(new RegExp(expression.source, expression.flags));
      case 'builtIn':
        return scalar(
          expression.name.split('.').reduce((holder, name) => Reflect.get(Object(holder), name), globalThis),
        );
      case 'after':
        return this.#lazy(this.afterLocals(expression));
      case 'each':
        return eachOf(this, expression);
      case 'parameter':
      case 'conditional':
      case 'throw':
      case 'unknown':
        return mustCall();
      default:
        return this.#operation(expression);
    }
  }

  /** As `value`, but arithmetic is left as a term, to become part of a larger loop. */
  #lazy(expression: Expression): Operand | Term {
    if (!isNumeric(expression) && expression.kind !== 'after') return this.value(expression);
    return this.#ready(expression) ?? this.#workOut(expression);
  }

  #operation(operation: Operation): Operand | Term {
    const { rows } = this;
    const parts = operandsOf(operation);
    const lazy = parts.map((part) => {
      const operand = isNumeric(operation) ? this.#lazy(part) : this.value(part);
      return operand.kind === 'term' || CONTAINERS.has(operation.kind) ? operand : decoded(rows, operand);
    });
    const formula = isNumeric(operation) ? formulaOf(rows, operation, lazy) : undefined;
    if (formula) return formula;
    const operands = lazy.map((operand) => this.#forced(operand));
    const { lookups } = this.#evaluation;
    const { onlyIndexed } = this.#evaluation.inputsOf(operation);
    const isConstant = operands.every(({ kind }) => kind === 'scalar') && !CONTAINERS.has(operation.kind);
    const result = isConstant ? undefined : onColumns(rows, operation, operands, { lookups, onlyIndexed });
    return result ?? this.#called(operation, operands);
  }

  #called(operation: Operation, operands: readonly Operand[]): Operand {
    const result = callForEachRow(this.rows, operation, operandsOf(operation), operands);
    if (result.kind !== 'scalar') this.#evaluation.calls += this.rows.length;
    return result;
  }
}
