import type { ComparisonOperator, Expression } from '@millrace/core';
import { isText, textOf, toNumbers } from './conversions.ts';
import { filterList, ownersOf, split, splitAtUnits } from './lists.ts';
import { choose, comparisonMask, not, nullishMask, truthMask, uniformly } from './logic.ts';
import { forEachRow, mathFormula } from './loops.ts';
import { elementOf, memberOf, objectOf, present } from './members.ts';
import { joined, textMethod } from './text.ts';
import { gatherVector, mustCall, type Rows, type Vector } from './vector.ts';

type Of<Kind extends Expression['kind']> = Expression & { kind: Kind };

const COMPARISONS = new Set(['<', '<=', '>', '>=', '===', '!==', '==', '!=']);

/** The rows that a list's items belong to, for an `each` that uses values from around it. */
interface Around {
  readonly evaluator: Evaluator;
  owners(): Int32Array;
}

/**
 * Works out expressions for all rows at once, an operator at a time. Both sides of a branch are worked out for every
 * row, which is safe because nothing here has effects or throws: what JavaScript might do otherwise ends in `mustCall`.
 */
export class Evaluator {
  readonly rows: Rows;
  readonly #parameter: Vector;
  readonly #depth: number;
  readonly #around: Around | undefined;
  readonly #known = new Map<Expression, Vector>();

  constructor(rows: Rows, parameter: Vector, around?: Around) {
    this.rows = rows;
    this.#parameter = parameter;
    this.#depth = around ? around.evaluator.#depth + 1 : 0;
    this.#around = around;
  }

  value(expression: Expression): Vector {
    const vector = this.#known.get(expression) ?? this.#fromAround(expression) ?? this.#workOut(expression);
    this.#known.set(expression, vector);
    return vector;
  }

  /** Works out the locals that come before an expression's result, and gives what is left. */
  afterChecks(expression: Expression): Expression {
    if (expression.kind !== 'after') return expression;
    for (const first of expression.first) this.value(first);
    return this.afterChecks(expression.value);
  }

  /** Where the expression is truthy. Unlike its value, that has one type even if the sides of an `&&` have two. */
  test(expression: Expression): Float64Array {
    const { rows } = this;
    if (expression.kind === 'after') return this.test(this.afterChecks(expression));
    if (expression.kind === 'conditional') {
      const mask = this.test(expression.test);
      const always = uniformly(rows, mask);
      if (always !== undefined) return this.test(always ? expression.yes : expression.no);
      return forEachRow(
        rows,
        'a[i] * b[i] + (1 - a[i]) * c[i]',
        mask,
        this.test(expression.yes),
        this.test(expression.no),
      );
    }
    if (expression.kind === 'binary' && (expression.op === '&&' || expression.op === '||')) {
      const left = this.test(expression.left);
      if (uniformly(rows, left) === (expression.op === '||')) return left;
      return forEachRow(
        rows,
        expression.op === '&&' ? 'a[i] * b[i]' : 'a[i] + b[i] - a[i] * b[i]',
        left,
        this.test(expression.right),
      );
    }
    return truthMask(rows, this.value(expression));
  }

  #fromAround(expression: Expression): Vector | undefined {
    if (!this.#around) return undefined;
    const { evaluator, owners } = this.#around;
    const isOuter = expression.kind === 'parameter' ? expression.index < this.#depth : evaluator.#known.has(expression);
    return isOuter ? gatherVector(this.rows, evaluator.value(expression), owners()) : undefined;
  }

  #workOut(expression: Expression): Vector {
    const { rows } = this;
    switch (expression.kind) {
      case 'parameter':
        return present(rows, this.#parameter);
      case 'constant':
        return expression;
      case 'after':
        return this.value(this.afterChecks(expression));
      case 'member':
        return memberOf(rows, this.value(expression.of), expression.name);
      case 'element':
        return elementOf(rows, this.value(expression.of), expression.index);
      case 'unary':
        if (expression.op === '!') return { kind: 'boolean', values: not(rows, this.test(expression.of)) };
        return { kind: 'number', values: forEachRow(rows, `${expression.op}a[i]`, this.#numbers(expression.of)) };
      case 'binary':
        return this.#binary(expression);
      case 'conditional':
        return this.#choose(this.test(expression.test), expression.yes, expression.no);
      case 'object':
        return objectOf(
          rows,
          expression.entries.map(({ name, value }) => ({ name, value: this.value(value) })),
        );
      case 'array': {
        const members = expression.items.map((item) => this.value(item));
        return { kind: 'record', shape: { kind: 'array', length: members.length }, members };
      }
      case 'template': {
        const parts = expression.parts.map((part) => this.value(part));
        return joined(rows, parts);
      }
      case 'math': {
        const operands = expression.args.map((arg) => this.#numbers(arg));
        return { kind: 'number', values: forEachRow(rows, mathFormula(expression.name, operands.length), ...operands) };
      }
      case 'method':
        return this.#method(expression);
      case 'splitAt':
        return splitAtUnits(rows, textOf(rows, this.value(expression.of)), expression);
      case 'each':
        return this.#each(expression);
    }
  }

  #numbers(expression: Expression): Float64Array {
    return toNumbers(this.rows, this.value(expression));
  }

  #choose(mask: Float64Array, yes: Expression, no: Expression): Vector {
    const always = uniformly(this.rows, mask);
    if (always !== undefined) return this.value(always ? yes : no);
    return choose(this.rows, mask, this.value(yes), this.value(no));
  }

  #binary({ op, left, right }: Of<'binary'>): Vector {
    const { rows } = this;
    if (op === '&&') return this.#choose(truthMask(rows, this.value(left)), right, left);
    if (op === '||') return this.#choose(truthMask(rows, this.value(left)), left, right);
    if (op === '??') return this.#choose(nullishMask(rows, this.value(left)), right, left);
    const [a, b] = [this.value(left), this.value(right)];
    if (COMPARISONS.has(op)) return { kind: 'boolean', values: comparisonMask(rows, op as ComparisonOperator, a, b) };
    if (op === '+' && (isText(a) || isText(b))) return joined(rows, [a, b]);
    return { kind: 'number', values: forEachRow(rows, `a[i] ${op} b[i]`, toNumbers(rows, a), toNumbers(rows, b)) };
  }

  #method({ name, of, args }: Of<'method'>): Vector {
    const { rows } = this;
    const target = this.value(of);
    const values = args.map((arg) => this.value(arg));
    const index = values[0]?.kind === 'constant' ? values[0].value : undefined;
    if (name === 'at' && !isText(target) && Number.isSafeInteger(index)) return elementOf(rows, target, Number(index));
    const text = textOf(rows, target);
    return name === 'split' ? split(rows, text, values[0]) : textMethod(rows, name, text, values);
  }

  #each({ op, of, body, depth }: Of<'each'>): Vector {
    const list = this.value(of);
    if (list.kind !== 'list' || depth !== this.#depth + 1) return mustCall();
    let found: Int32Array | undefined;
    const owners = () => {
      found ??= ownersOf(this.rows, list);
      return found;
    };
    const inner = new Evaluator({ ...this.rows, length: list.count }, list.items, { evaluator: this, owners });
    return op === 'map' ? { ...list, items: inner.value(body) } : filterList(this.rows, list, inner.test(body));
  }
}
