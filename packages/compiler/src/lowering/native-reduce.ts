import {
  type Choice,
  type Member,
  type Merge,
  membersOf,
  type NativeReduce,
  type Shape,
  sameShape,
  VALUE_SHAPE,
  WIDEST_TUPLE,
} from '@millrace/core';
import type { FunctionText } from '../reading/function-text.ts';
import { literalOf, originOf } from '../reading/results.ts';
import type { Variable } from '../reading/scopes.ts';
import type { Node } from '../reading/syntax.ts';
import { OutsideSubset } from './subset.ts';

type Side = 'left' | 'right';

const SIDES: readonly Side[] = ['left', 'right'];

const tooMuch = () => new OutsideSubset('it does more than merge two records member by member');

/** A statement's expression, where `if (test) a.n = b.n` is `a.n = test ? b.n : a.n`. */
function changeOf(statement: Node): Node | undefined {
  if (statement.type === 'ExpressionStatement') return statement.expression;
  if (statement.type === 'BlockStatement' && statement.body.length === 1) return changeOf(statement.body[0]);
  if (statement.type !== 'IfStatement' || statement.alternate) return undefined;
  const change = changeOf(statement.consequent);
  if (change?.type !== 'AssignmentExpression' || change.operator !== '=') return undefined;
  const right = {
    type: 'ConditionalExpression',
    test: statement.test,
    consequent: change.right,
    alternate: change.left,
  };
  return { ...change, right } as Node;
}

/** What a statement returns, if that is all that it does. */
function returnedBy(statement: Node | null | undefined): Node | undefined {
  if (statement?.type === 'BlockStatement' && statement.body.length === 1) return returnedBy(statement.body[0]);
  if (statement?.type === 'ReturnStatement') return statement.argument ?? undefined;
  if (statement?.type !== 'IfStatement') return undefined;
  const [consequent, alternate] = [statement.consequent, statement.alternate].map(returnedBy);
  const conditional = { type: 'ConditionalExpression', test: statement.test, consequent, alternate };
  return consequent && alternate && (conditional as Node);
}

/** Takes a function's result off the end of its statements, where `if (test) return a; return b` is `test ? a : b`. */
function popResult(statements: Node[]): Node | undefined {
  const last = statements.pop();
  const before = statements.at(-1);
  const either =
    before?.type === 'IfStatement' && !before.alternate && returnedBy({ ...before, alternate: last } as Node);
  if (either) statements.pop();
  return either || returnedBy(last);
}

function shapeWith(members: readonly Member[]): Shape {
  if (members.every((member) => typeof member === 'string')) return { kind: 'object', fields: members };
  if (!members.every((member) => typeof member === 'number' && member < WIDEST_TUPLE)) throw tooMuch();
  return { kind: 'array', length: Math.max(...members.map(Number)) + 1 };
}

class ReduceReader {
  readonly #text: FunctionText;
  /** What each local variable was set to, where that is more than a record or one of its members. */
  readonly #computed = new Map<Variable | undefined, Node>();
  readonly #merged = new Set<Node>();

  constructor(text: FunctionText) {
    this.#text = text;
  }

  read(): NativeReduce {
    const { body, params, async, generator } = this.#text.node;
    const statements: Node[] = body.type === 'BlockStatement' ? [...body.body] : [];
    const result = body.type === 'BlockStatement' ? popResult(statements) : body;
    if (!result || async || generator || params.length > 2) throw tooMuch();

    const patterns: Node[] = [...params];
    let readsMember = false;
    while (statements[0]?.type === 'VariableDeclaration') {
      for (const { id, init } of statements[0].declarations) {
        if (!init || this.#readsTooEarly(init)) throw tooMuch();
        const steps = originOf(this.#text, init)?.length;
        if (steps !== 1 && id.type !== 'Identifier') throw tooMuch();
        if (steps === 1) patterns.push(id);
        else if (steps === 2) readsMember = true;
        else this.#computed.set(this.#text.scopes.variableOf(id), init);
      }
      statements.shift();
    }
    const reduce = statements.length > 0 ? this.#changedInPlace(statements, result) : this.#built(result);
    // Refuse unused computations, and reads of a member of a possible null, since either could throw.
    const unused = [...this.#computed.values()].some((init) => !this.#merged.has(init));
    if (unused || (readsMember && reduce.shape.kind === 'value')) throw tooMuch();
    if (!patterns.every((pattern) => this.#onlyNames(pattern, reduce.shape))) throw tooMuch();
    return reduce;
  }

  /** `{ k: a.k, n: a.n + b.n }`, `{ ...a, n: a.n + b.n }`, a tuple, `a + b`, or `a.n > b.n ? a : b`. */
  #built(result: Node): NativeReduce {
    const choice = this.#choice(result, undefined);
    if (choice?.by !== undefined) {
      const shape = shapeWith([choice.by]);
      return { shape, columns: membersOf(shape).map(() => choice), others: choice };
    }
    const [first, ...rest] = result.type === 'ObjectExpression' ? result.properties : [];
    const others = first?.type === 'SpreadElement' ? this.#sideOf(first.argument) : undefined;
    const literal = literalOf(this.#text, others ? ({ ...result, properties: rest } as Node) : result);
    if (!literal) return { shape: VALUE_SHAPE, columns: [this.#merge(result)] };
    const { shape, members } = literal;
    const columns = membersOf(shape).map((member) => this.#merge(members.get(member) as Node, member));
    return others ? { shape, columns, others } : { shape, columns };
  }

  /** `a.n += b.n; a.top = Math.max(a.top, b.top); return a` */
  #changedInPlace(statements: readonly Node[], result: Node): NativeReduce {
    const others = this.#sideOf(result);
    const merges = new Map<Member, Merge>();
    for (const statement of statements) {
      const change = changeOf(statement);
      if (change?.type !== 'AssignmentExpression' || change.left.type !== 'MemberExpression') throw tooMuch();
      const { left, right, operator } = change;
      const member = this.#text.memberName(left);
      if (!others || this.#sideOf(left.object) !== others || member === undefined || merges.has(member))
        throw tooMuch();
      const sums = operator === '+=' && this.#areBoth([left, right], member);
      if (!sums && operator !== '=') throw tooMuch();
      merges.set(member, sums ? 'sum' : this.#merge(right, member));
    }
    const shape = shapeWith([...merges.keys()]);
    return { shape, columns: membersOf(shape).map((member) => merges.get(member) ?? (others as Side)), others };
  }

  /** How `value` merges the two records' `member`, or the records themselves if there is none. */
  #merge(value: Node, member?: Member): Merge {
    const side = this.#sideOf(value, member);
    if (side) return side;
    this.#merged.add(value);
    const variable = value.type === 'Identifier' ? this.#text.scopes.variableOf(value) : undefined;
    const init = variable && !variable.reassigned && this.#computed.get(variable);
    if (init) return this.#merge(init, member);
    if (value.type === 'BinaryExpression' && value.operator === '+') {
      if (this.#areBoth([value.left, value.right], member)) return 'sum';
    } else if (value.type === 'CallExpression' && this.#areBoth(value.arguments, member)) {
      const callee = this.#text.builtIn(value.callee);
      if (callee === 'Math.min' || callee === 'Math.max') return callee === 'Math.min' ? 'min' : 'max';
    } else {
      const choice = this.#choice(value, member);
      if (choice && choice.by === member) return choice;
    }
    const what = member === undefined ? 'its result' : `'${member}'`;
    throw new OutsideSubset(`${what} is not kept, summed, or a minimum or maximum of both records`);
  }

  /** The comparison by which `value` is either record's `member`, or either record if there is none. */
  #choice(value: Node, member: Member | undefined): Choice | undefined {
    if (value.type !== 'ConditionalExpression' || value.test.type !== 'BinaryExpression') return undefined;
    const { test, consequent, alternate } = value;
    const [, by] = originOf(this.#text, test.left) ?? [];
    const ordersBoth = /^[<>]=?$/.test(test.operator) && this.#areBoth([test.left, test.right], by);
    if (!ordersBoth || !this.#areBoth([consequent, alternate], member)) return undefined;
    const takesFirst = this.#sideOf(consequent, member) === this.#sideOf(test.left, by);
    return {
      ...(by !== undefined && { by }),
      wins: takesFirst === test.operator.startsWith('<') ? 'min' : 'max',
      tie: this.#sideOf(test.operator.endsWith('=') ? consequent : alternate, member) as Side,
    };
  }

  /** Whether a variable's first value names that variable, or a later one. */
  #readsTooEarly(init: Node): boolean {
    const { scopes, node: fn } = this.#text;
    const inside = scopes.nodes.filter(({ start, end }) => start >= init.start && end <= init.end);
    const declarator = scopes.parentOf(init) ?? fn;
    return inside.some((node) => scopes.variableOf(node)?.declarations.some(({ start }) => start >= declarator.start));
  }

  /** The side, left or right, whose `member` the node reads, or that it is when there is no `member`. */
  #sideOf(node: Node, member?: Member): Side | undefined {
    const [parameter, ...path] = originOf(this.#text, node) ?? [];
    const same = member === undefined ? path.length === 0 : path.length === 1 && path[0] === member;
    return same ? SIDES[parameter as number] : undefined;
  }

  #areBoth(operands: readonly Node[], member: Member | undefined): boolean {
    const sides = operands.map((operand) => this.#sideOf(operand, member));
    return sides.length === 2 && SIDES.every((side) => sides.includes(side));
  }

  /** Whether destructuring a record of `shape` can neither throw nor run anything. */
  #onlyNames(pattern: Node, shape: Shape): boolean {
    if (pattern.type === 'ArrayPattern') {
      return shape.kind === 'array' && pattern.elements.every((each) => !each || each.type === 'Identifier');
    }
    if (pattern.type !== 'ObjectPattern') return pattern.type === 'Identifier';
    const isName = (each: Node) =>
      each.type === 'Property' && each.value.type === 'Identifier' && this.#text.memberName(each) !== undefined;
    return shape.kind !== 'value' && pattern.properties.every(isName);
  }
}

/** A `reduce` as one merge for each column. Throws `OutsideSubset` if it is anything else. */
export function nativeReduce(text: FunctionText): NativeReduce {
  return new ReduceReader(text).read();
}

/** What `reduce` does to each column of records of `shape`, if it can run natively on those. */
export function reduceOver(reduce: NativeReduce, shape: Shape): NativeReduce | undefined {
  if (sameShape(reduce.shape, shape)) return reduce;
  const { others, columns } = reduce;
  const [named, all] = [membersOf(reduce.shape), membersOf(shape)];
  if (!others || shape.kind !== reduce.shape.kind || !named.every((member) => all.includes(member))) return undefined;
  return { ...reduce, shape, columns: all.map((member) => columns[named.indexOf(member)] ?? others) };
}
