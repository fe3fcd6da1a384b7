import { type Constant, type Expression, inputsFirst, operandsOf } from '@millrace/core';
import type { FunctionText } from '../reading/function-text.ts';
import { type FunctionNode, isFunction, type Node } from '../reading/syntax.ts';
import { closureOf, isReadingCallback, localsUsed, type Place } from './closure.ts';
import { Reads } from './member-reads.ts';
import { outsideValue } from './outside.ts';
import { Statements } from './statements.ts';
import { after, constant, isUnchangeable, OutsideSubset, onlyReads, READING_METHODS, RESET_REGEXPS } from './subset.ts';

/** Branches repeat the statements that follow them, and calls repeat helpers, so the work needs a bound. */
const MOST_NODES = 4000;
/** Expressions are lowered, planned and evaluated by recursion, on a stack of 1 MB. */
const MOST_NESTING = 256;
const GLOBAL_CONSTANTS = new Map<string, Constant>([
  ['undefined', undefined],
  ['NaN', Number.NaN],
  ['Infinity', Number.POSITIVE_INFINITY],
]);
const LOOPS = ['map', 'filter', 'some', 'every', 'find'] as const;
/** Methods that sort or reverse a copy. Their in-place forms do the same on an array that nothing else refers to. */
const ON_A_COPY = new Map([
  ['sort', 'toSorted'],
  ['reverse', 'toReversed'],
]);

/** The index of the item that each takes off an array. */
const ENDS = new Map([
  ['pop', -1],
  ['shift', 0],
]);

type Call = Node & { type: 'CallExpression' | 'NewExpression' };

/** A function whose text can take the place of a call. */
interface Inlinable extends Place {
  readonly fn: FunctionNode;
}

/** The first piece of code in an expression that could not be lowered. */
export function unknownIn(expression: Expression): (Expression & { kind: 'unknown' }) | undefined {
  return inputsFirst([expression], operandsOf).find((part) => part.kind === 'unknown');
}

/** Turns a function's expressions into the engine's, with its helpers inlined. */
export class Lowering {
  readonly reads = new Reads();
  readonly #inlining = new Set<FunctionNode>();
  readonly #localFunctions = new Map<Expression, Inlinable>();
  /** In a chain with `?.`, what each optional link is read from. */
  #optional: Expression[] = [];
  #nodes = 0;
  #depth = 0;
  #nesting = 0;

  value(place: Place, node: Node): Expression {
    if (++this.#nodes > MOST_NODES) throw new OutsideSubset('it is too long');
    const outer = this.#optional;
    this.#optional = [];
    const last = this.#link(place, node.type === 'ChainExpression' ? node.expression : node);
    const holders = this.#optional;
    this.#optional = outer;
    if (!last) return this.#asWritten(place, node);
    return holders.reduceRight((no, left): Expression => {
      const test: Expression = { kind: 'binary', op: '==', left, right: constant(null) };
      return after([left], { kind: 'conditional', test, yes: constant(undefined), no });
    }, last);
  }

  unknown(place: Place, node: Node, why?: string, given: readonly Expression[] = []): Expression {
    const words = node.type.replace(/\B[A-Z]/g, ' $&').toLowerCase();
    const uses = [...given, ...localsUsed(place, node, this.reads).values()].filter((use) => use !== undefined);
    return { kind: 'unknown', why: why ?? `it has ${/^[aeiou]/.test(words) ? 'an' : 'a'} ${words}`, uses };
  }

  /** Code that has no expression of its own is run as it stands, if it can be. */
  #asWritten(place: Place, node: Node): Expression {
    const closure = closureOf(place, node, this.reads);
    const callee = node.type === 'CallExpression' ? node.callee : undefined;
    const called = callee?.type === 'MemberExpression' ? `.${place.text.memberName(callee) ?? '[…]'}` : undefined;
    const name = callee?.type === 'Identifier' ? callee.name : called;
    const value = closure ?? this.unknown(place, node, name && `it calls ${name}()`);
    if (isFunction(node)) this.#localFunctions.set(value, { ...place, fn: node });
    return value;
  }

  /** The value that a member is read from. It is part of the same chain of `?.`. */
  #holder(place: Place, { object, optional }: Node & { type: 'MemberExpression' }): Expression | undefined {
    const isLink = object.type === 'MemberExpression' || object.type === 'CallExpression';
    const before = this.#optional.length;
    let of = isLink ? this.#link(place, object) : this.value(place, object);
    if (!of && this.#optional.length === before && !hasOptionalLink(object)) of = this.#asWritten(place, object);
    // A null record falls back to calling the function, which gives the same result.
    if (of && optional && of !== this.reads.record) this.#optional.push(of);
    return of;
  }

  #link(place: Place, node: Node): Expression | undefined {
    if (++this.#nesting > MOST_NESTING) throw new OutsideSubset('it is too long');
    const expression = this.#lowered(place, node);
    this.#nesting--;
    return expression;
  }

  #lowered(place: Place, node: Node): Expression | undefined {
    const { text, locals } = place;
    const lower = (part: Node) => this.value(place, part);
    const outside = this.#outside(text, node);
    if (outside) return outside;
    switch (node.type) {
      case 'Literal':
        if (!node.regex) return constant(node.value as Constant);
        // Such a regular expression remembers where it stopped.
        if (/[gy]/.test(node.regex.flags)) return this.unknown(place, node, 'it keeps a global regular expression');
        return { kind: 'regexp', source: node.regex.pattern, flags: node.regex.flags };
      case 'Identifier': {
        const variable = text.scopes.variableOf(node);
        const why = `it uses '${node.name}'${variable ? ' where its value is not known' : ' from outside'}`;
        return (variable && locals.get(variable)) ?? this.unknown(place, node, why);
      }
      case 'MemberExpression': {
        const of = this.#holder(place, node);
        const name = text.memberName(node);
        if (!of || (name === undefined && !node.computed)) return undefined;
        const key = name === undefined ? lower(node.property) : constant(name);
        const known = name ?? (key.kind === 'constant' && typeof key.value === 'string' ? key.value : undefined);
        return known === undefined ? { kind: 'lookup', of, key } : this.reads.member(of, known);
      }
      case 'UnaryExpression': {
        const { operator: op, argument } = node;
        if (op === 'delete') return this.unknown(place, node, 'it uses delete');
        const of = lower(argument);
        if (op === 'void') return after([of], constant(undefined));
        const negative = op === '-' && of.kind === 'constant' && typeof of.value === 'number';
        return negative ? constant(-Number(of.value)) : { kind: 'unary', op, of };
      }
      case 'BinaryExpression':
      case 'LogicalExpression':
        return { kind: 'binary', op: node.operator, left: lower(node.left), right: lower(node.right) };
      case 'ConditionalExpression':
        return { kind: 'conditional', test: lower(node.test), yes: lower(node.consequent), no: lower(node.alternate) };
      case 'TemplateLiteral': {
        const parts = node.quasis.flatMap(({ value, tail }, i) => [
          ...(value.cooked ? [constant(value.cooked)] : []),
          ...(tail ? [] : [lower(node.expressions[i])]),
        ]);
        return { kind: 'template', parts };
      }
      case 'ArrayExpression':
        if (node.elements.some((item) => !item || item.type === 'SpreadElement')) return undefined;
        return { kind: 'array', items: (node.elements as Node[]).map(lower) };
      case 'ObjectExpression': {
        const entries = node.properties.map((each) => {
          if (each.type === 'SpreadElement') return { value: lower(each.argument) };
          const name = each.kind === 'init' && !each.method ? text.memberName(each) : undefined;
          return name === undefined || name === '__proto__'
            ? undefined
            : { name: String(name), value: lower(each.value) };
        });
        return entries.every((entry) => entry !== undefined) ? { kind: 'object', entries } : undefined;
      }
      case 'CallExpression':
      case 'NewExpression':
        if ('optional' in node && node.optional) return undefined;
        return node.arguments.some(({ type }) => type === 'SpreadElement') ? undefined : this.#call(place, node);
      case 'AssignmentExpression':
      case 'UpdateExpression':
        return this.unknown(place, node, 'it assigns to a member, or inside an expression');
      default:
        return undefined;
    }
  }

  #outside(text: FunctionText, node: Node): Expression | undefined {
    const name = text.builtIn(node);
    if (name === undefined) return outsideValue(text, node);
    return GLOBAL_CONSTANTS.has(name) ? constant(GLOBAL_CONSTANTS.get(name)) : { kind: 'builtIn', name };
  }

  #call(place: Place, node: Call): Expression | undefined {
    const { text } = place;
    const { callee } = node;
    const kind = node.type === 'NewExpression' ? 'new' : 'call';
    const lowered = () => node.arguments.map((arg) => this.value(place, arg));
    const builtIn = text.builtIn(callee);
    if (builtIn !== undefined) {
      const args = this.#areReadOnly(text, node.arguments) ? lowered() : undefined;
      return args && builtInCall(kind, builtIn, args);
    }
    const helper = kind === 'call' ? this.#inlinable(place, callee) : undefined;
    if (!helper && callee.type === 'MemberExpression')
      return kind === 'call' ? this.#method(place, callee, node.arguments) : undefined;
    const args = lowered();
    const inlined = helper && this.#inline(helper, args);
    const first = args.filter((arg) => !this.#localFunctions.has(arg));
    if (inlined && !unknownIn(inlined)) return after(first, inlined);
    const fn = outsideValue(text, callee);
    if (fn && args.every(isUnchangeable)) return { kind, callee: fn, args };
    // A helper with effects is of no use to columns, but still shows what the function copies.
    return inlined && !fn ? after(first, inlined) : undefined;
  }

  /** A callback that changes what it is given could change what other rows share. */
  #areReadOnly(text: FunctionText, args: readonly Node[]): boolean {
    return args.every((arg) => {
      const helper = text.helper(arg)?.text;
      return helper ? isReadingCallback(helper, helper.node) : !isFunction(arg) || isReadingCallback(text, arg);
    });
  }

  #inlinable(place: Place, node: Node): Inlinable | undefined {
    if (isFunction(node)) return { ...place, fn: node };
    const text = place.text.helper(node)?.text;
    if (text && !text.isClass && !text.usesThis) return { text, locals: new Map(), fn: text.node };
    const variable = place.text.scopes.variableOf(node);
    const local = variable && place.locals.get(variable);
    return local && this.#localFunctions.get(local);
  }

  #inline({ fn, text, locals }: Inlinable, args: readonly Expression[]): Expression | undefined {
    if (fn.async || fn.generator || this.#inlining.has(fn)) return undefined;
    this.#inlining.add(fn);
    const result = new Statements(this, fn).result({ text, locals: new Map(locals) }, args);
    this.#inlining.delete(fn);
    return result;
  }

  #method(place: Place, callee: Node & { type: 'MemberExpression' }, args: readonly Node[]): Expression | undefined {
    const written = String(place.text.memberName(callee));
    const end = args.length === 0 && isSplit(place.text, callee.object) ? ENDS.get(written) : undefined;
    const pieces = end === undefined ? undefined : this.#holder(place, callee);
    if (pieces) return { kind: 'method', name: 'at', of: pieces, args: [constant(end)] };
    const name = (makesArray(place.text, callee.object) && ON_A_COPY.get(written)) || written;
    const of = READING_METHODS.has(name) ? this.#holder(place, callee) : undefined;
    if (!of) return undefined;
    const op = LOOPS.find((each) => each === name);
    const loop = op && args.length === 1 ? this.#loop(place, op, of, args[0]) : undefined;
    if (loop) return loop;
    const isKnown = (arg: Node) => arg.type !== 'Identifier' || !this.#inlinable(place, arg) || place.text.helper(arg);
    if (!this.#areReadOnly(place.text, args) || !args.every(isKnown)) return undefined;
    const operands = args.map((arg): Expression => {
      const regex = arg.type === 'Literal' && RESET_REGEXPS.has(name) ? arg.regex : undefined;
      if (!regex || regex.flags.includes('y')) return this.value(place, arg);
      return { kind: 'regexp', source: regex.pattern, flags: regex.flags };
    });
    return { kind: 'method', name, of, args: operands };
  }

  #loop(place: Place, op: (typeof LOOPS)[number], of: Expression, callback: Node): Expression | undefined {
    const depth = ++this.#depth;
    const item: Expression = { kind: 'parameter', index: depth };
    const fn = this.#inlinable(place, callback);
    const builtIn = place.text.builtIn(callback);
    let body: Expression | undefined;
    // The others would be given the index too.
    if (builtIn === 'Boolean' || builtIn === 'Number' || builtIn === 'String')
      body = builtInCall('call', builtIn, [item]);
    else if (fn && fn.fn.params.length <= 1) body = this.#inline(fn, [item]);
    this.#depth--;
    return body && !unknownIn(body) ? { kind: 'each', op, of, depth, body } : undefined;
  }
}

function hasOptionalLink(node: Node): boolean {
  if (node.type === 'MemberExpression') return node.optional || hasOptionalLink(node.object);
  return node.type === 'CallExpression' && (node.optional || hasOptionalLink(node.callee));
}

function isSplit(text: FunctionText, node: Node): boolean {
  return (
    node.type === 'CallExpression' &&
    node.callee.type === 'MemberExpression' &&
    text.memberName(node.callee) === 'split'
  );
}

function makesArray(text: FunctionText, node: Node): boolean {
  const callee = node.type === 'CallExpression' ? node.callee : undefined;
  if (callee?.type !== 'MemberExpression') return node.type === 'ArrayExpression';
  return ['split', 'map', 'filter'].includes(String(text.memberName(callee)));
}

function builtInCall(kind: 'call' | 'new', name: string, args: readonly Expression[]): Expression | undefined {
  const [of, ...others] = args;
  if (name === 'Boolean' && kind === 'call' && args.length === 1)
    return { kind: 'unary', op: '!', of: { kind: 'unary', op: '!', of } };
  if (name === 'Object.assign' && kind === 'call' && of?.kind === 'object' && of.entries.length === 0)
    return { kind: 'object', entries: others.map((value) => ({ value })) };
  // A `RegExp` object is stateful, through its `lastIndex`.
  return onlyReads(name) && name !== 'RegExp' ? { kind, callee: { kind: 'builtIn', name }, args } : undefined;
}

function nestingOf(expression: Expression): number {
  const depths = new Map<Expression, number>();
  for (const part of inputsFirst([expression], operandsOf)) {
    const deepest = operandsOf(part).reduce((most, operand) => Math.max(most, depths.get(operand) as number), 0);
    depths.set(part, deepest + 1);
  }
  return depths.get(expression) as number;
}

/**
 * Lowers a function of one record to an expression, with an `unknown` node wherever that fails. With `ofPairs`, the two
 * arguments count as the elements of one record.
 */
export function lower(text: FunctionText, ofPairs = false): Expression {
  const lowering = new Lowering();
  const { node } = text;
  const whole = (why: string): Expression => ({ kind: 'unknown', why, uses: [lowering.reads.record] });
  if (node.async || node.generator) return whole(`it is ${node.async ? 'async' : 'a generator'}`);
  const { reads } = lowering;
  const args: Expression[] = ofPairs
    ? [0, 1].map((side) => reads.member(reads.record, side))
    : [reads.record, { kind: 'broadcasts' }];
  try {
    const meaning = new Statements(lowering, node).result({ text, locals: new Map() }, args);
    return nestingOf(meaning) > MOST_NESTING ? whole('it is too long') : meaning;
  } catch (error) {
    if (error instanceof OutsideSubset) return whole(error.message);
    throw error;
  }
}
