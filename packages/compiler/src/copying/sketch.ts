// A sketch shows what any function does with the fields of its records, even one with loops, state or effects. All the
// records of an input count as one, and statements are in no order, so it can be checked but not run.
import { type Constant, type Expression, type ExpressionOf, resultOf } from '@millrace/core';
import { Reads } from '../lowering/member-reads.ts';
import { outsideValue } from '../lowering/outside.ts';
import { after, constant, READING_METHODS } from '../lowering/subset.ts';
import { childrenOf, type FunctionNode, isFunction, type Node } from '../reading/syntax.ts';
import type { FunctionWalk } from './function-walk.ts';
import { ANY, NUMBER, type Value } from './value-graph.ts';

/** In a sketch, the index of the parameter that stands for the records of the second input. */
export const SECOND_RECORD = -1;
/** In a sketch, the index of an item that may be any of its list's. */
export const ANY_ITEM = -1;

/** Sketches are made by recursion. */
const MOST_NESTING = 200;
const TAKE_TESTS = new Set('filter find findLast findIndex findLastIndex some every'.split(' '));
const STORING_METHODS = new Set('push unshift add set'.split(' '));
const BRANCHING = new Set(['IfStatement', 'ConditionalExpression', 'LogicalExpression', 'SwitchCase']);

const unknown = (...uses: Expression[]): Expression => ({ kind: 'unknown', why: 'it is only sketched', uses });
const kept = (...items: Expression[]): Expression => ({ kind: 'array', items });
/** To give a field a name is no use of it yet. */
const named = (value: Expression) => (resultOf(value).kind === 'member' ? value : kept(value));
const not = (of: Expression): Expression => ({ kind: 'unary', op: '!', of });
const binary = (op: string, left: Expression, right: Expression) =>
  ({ kind: 'binary', op, left, right }) as ExpressionOf<'binary'>;
/** Says that a function allows for a value to be absent. */
const mayLack = (value: Expression) => binary('===', value, constant(undefined));

/** What the sketches of a function and of its helpers share. */
interface Shared {
  readonly reads: Reads;
  readonly second: Expression;
  /** The inputs whose records go to code that cannot be read, and may get more fields there. */
  readonly escaped: ReadonlySet<number>;
  readonly helpers: Set<FunctionWalk>;
  nesting: number;
}

class Sketch {
  readonly #walk: FunctionWalk;
  readonly #shared: Shared;
  readonly #made = new Map<Node, Expression>();
  /** The functions of whose results only the truth matters. */
  readonly #tests = new Set<Node>();

  constructor(walk: FunctionWalk, shared: Shared) {
    this.#walk = walk;
    this.#shared = shared;
  }

  /** All that a function does, with the value that it ends on. */
  body(fn: FunctionNode, isTest: boolean): Expression {
    if (isTest) this.#tests.add(fn);
    if (fn.body.type !== 'BlockStatement') return this.#of(fn.body);
    const last = fn.body.body.at(-1);
    const result = last?.type === 'ReturnStatement' ? last.argument : undefined;
    const statements = result ? fn.body.body.slice(0, -1) : fn.body.body;
    return after(statements.map(this.#of), result ? this.#of(result) : unknown());
  }

  readonly #of = (node: Node): Expression => {
    let made = this.#made.get(node);
    if (made) return made;
    // A constant may be defined by way of itself.
    this.#made.set(node, unknown());
    made = ++this.#shared.nesting > MOST_NESTING ? unknown() : this.#make(node);
    this.#shared.nesting--;
    this.#made.set(node, made);
    return made;
  };

  #make(node: Node): Expression {
    const { text } = this.#walk;
    const of = this.#of;
    if (isFunction(node)) {
      const isTest = this.#tests.has(node);
      return after([(isTest ? not : kept)(this.body(node, isTest))], unknown());
    }
    switch (node.type) {
      case 'Literal':
        return node.regex
          ? { kind: 'regexp', source: node.regex.pattern, flags: node.regex.flags.replace(/[gy]/g, '') }
          : constant(node.value as Constant);
      case 'Identifier':
        return this.#name(node);
      case 'MemberExpression': {
        const outside = outsideValue(text, node);
        if (outside) return outside;
        const holder = of(node.object);
        const used = [node.optional ? binary('==', holder, constant(null)) : holder];
        return after([...used, ...(node.computed ? [kept(of(node.property))] : [])], this.#found(node, holder));
      }
      case 'CallExpression':
      case 'NewExpression':
        return this.#call(node);
      case 'ChainExpression':
        return of(node.expression);
      case 'AwaitExpression':
        return of(node.argument);
      case 'UnaryExpression':
        if (node.operator === 'delete' || node.operator === 'void') return unknown(of(node.argument));
        return { kind: 'unary', op: node.operator, of: of(node.argument) };
      case 'UpdateExpression':
        return binary('*', of(node.argument), constant(2));
      case 'BinaryExpression':
      case 'LogicalExpression':
        return binary(node.operator, of(node.left), of(node.right));
      case 'AssignmentExpression':
        if (node.operator !== '=') return binary(node.operator.slice(0, -1), of(node.left), of(node.right));
        return after([(node.left.type === 'Identifier' ? named : kept)(of(node.right))], unknown());
      case 'ConditionalExpression':
      case 'IfStatement': {
        const no = node.alternate ? of(node.alternate) : unknown();
        return { kind: 'conditional', test: of(node.test), yes: of(node.consequent), no };
      }
      case 'SwitchStatement': {
        const tests = node.cases.flatMap(({ test }) => (test ? binary('===', of(node.discriminant), of(test)) : []));
        return after([...tests.map(not), ...node.cases.flatMap(({ consequent }) => consequent.map(of))], unknown());
      }
      case 'TemplateLiteral':
        return { kind: 'template', parts: node.expressions.map(of) };
      case 'ArrayExpression':
      case 'YieldExpression':
        return kept(...childrenOf(node).map(of));
      case 'ObjectExpression': {
        const values = node.properties.map((each) => of(each.type === 'Property' ? each.value : each));
        return { kind: 'object', entries: values.map((value) => ({ name: '', value })) };
      }
      case 'ReturnStatement': {
        const isTest = this.#tests.has(text.scopes.around(node, isFunction) as Node);
        return node.argument ? (isTest ? not : kept)(of(node.argument)) : unknown();
      }
      case 'VariableDeclarator':
        return after(node.init ? [named(of(node.init))] : [], unknown());
      default:
        return after(childrenOf(node).map(of), unknown());
    }
  }

  #name(node: Node): Expression {
    const { text } = this.#walk;
    if (text.freeName(node) === 'undefined') return constant(undefined);
    const value = text.scopes.fixedValue(node);
    if (value) return this.#of(value);
    const variable = text.scopes.variableOf(node);
    const pattern = variable && !variable.reassigned ? text.scopes.parentOf(variable.declarations[0]) : undefined;
    const given = [...(this.#walk.findings.get(node)?.first ?? [])].filter((each) => each !== NUMBER);
    const read = pattern?.type === 'AssignmentPattern' && given.length === 1 ? this.#read(given[0]) : undefined;
    if (read && pattern?.type === 'AssignmentPattern') return binary('??', read, this.#of(pattern.right));
    return this.#helper(node) ?? outsideValue(text, node) ?? this.#found(node);
  }

  /** The read that gives a value, if it is a record of an input or lies in one. */
  #read({ origin }: Value): Expression | undefined {
    if (!origin || origin.input > 1) return undefined;
    const { reads, second } = this.#shared;
    return origin.path.reduce(
      (of, name) => reads.member(of, name === ANY ? ANY_ITEM : name),
      origin.input === 0 ? reads.record : second,
    );
  }

  /**
   * A node as the walk found it. If its first value was one field alone, it is that field at least once. Otherwise it
   * is an unknown choice.
   */
  #found(node: Node, holder?: Expression): Expression {
    const { text, findings } = this.#walk;
    const { first = [], all = [] } = findings.get(node) ?? {};
    const [value, another] = first;
    const reads = [...all].flatMap((each) => this.#read(each) ?? []);
    const read = value && !another ? this.#read(value) : undefined;
    if (!read) {
      const choices = [...reads, ...([...all].includes(NUMBER) ? [constant(0)] : [])];
      const last = holder && reads.length === 0 ? unknown(holder) : unknown();
      const choice = choices.reduceRight(
        (no, yes): Expression => ({ kind: 'conditional', test: unknown(), yes, no }),
        last,
      );
      return after(reads.map(mayLack), choice);
    }
    // A test may keep this code for the other values, such as those that a `reduce` has made.
    const mayBeSkipped = [...all].length > 1 && text.scopes.around(node, ({ type }) => BRANCHING.has(type));
    const isDoubted = mayBeSkipped || this.#shared.escaped.has(value.origin?.input ?? 0);
    return after(reads.filter((each) => isDoubted || each !== read).map(mayLack), read);
  }

  /** A helper's body is sketched once for each place that names it. */
  #helper(node: Node): Expression | undefined {
    const walk = this.#walk.helpers.get(node);
    if (!walk) return undefined;
    if (this.#shared.helpers.has(walk)) return unknown();
    this.#shared.helpers.add(walk);
    const isTest = this.#tests.has(node);
    return after([(isTest ? not : kept)(new Sketch(walk, this.#shared).body(walk.text.node, isTest))], unknown());
  }

  #call(node: Node & { type: 'CallExpression' | 'NewExpression' }): Expression {
    const { text } = this.#walk;
    const { callee } = node;
    const method = callee.type === 'MemberExpression' ? String(text.memberName(callee)) : '';
    if (TAKE_TESTS.has(method) && node.arguments[0]) this.#tests.add(node.arguments[0]);
    const args = node.arguments.map((arg) =>
      // In `Math.max(...prices)`, the items are the arguments.
      arg.type === 'SpreadElement' ? after([this.#of(arg)], this.#found(arg)) : this.#of(arg),
    );
    const name = text.builtIn(callee);
    if (name === 'Boolean' && args[0]) return not(not(args[0]));
    if (name !== undefined)
      return { kind: node.type === 'NewExpression' ? 'new' : 'call', callee: { kind: 'builtIn', name }, args };
    const followed = this.#helper(callee) ?? (isFunction(text.scopes.fixedValue(callee)) && this.#of(callee));
    if (followed) return after([followed, ...args.map(named)], this.#found(node));
    if (callee.type !== 'MemberExpression') return unknown(this.#of(callee), ...args);
    const holder = this.#of(callee.object);
    const isKnown = READING_METHODS.has(method) || STORING_METHODS.has(method);
    const call: Expression = isKnown ? { kind: 'method', name: method, of: holder, args } : unknown(holder, ...args);
    const tested = callee.optional ? [binary('==', holder, constant(null))] : [];
    const givesOwn = [...(this.#walk.findings.get(node)?.all ?? [])].some(
      (each) => each === NUMBER || this.#read(each),
    );
    return givesOwn ? after([...tested, call], this.#found(node)) : after(tested, call);
  }
}

/** The sketch of a function that has been walked. With `isTest`, only the truth of its result matters. */
export function sketchOf(walk: FunctionWalk, isTest: boolean, escaped: ReadonlySet<number>): Expression {
  const second: Expression = { kind: 'parameter', index: SECOND_RECORD };
  const shared = { reads: new Reads(), second, escaped, helpers: new Set([walk]), nesting: 0 };
  return new Sketch(walk, shared).body(walk.text.node, isTest);
}
