/** A value that an expression can hold as it is. */
export type Constant = undefined | null | boolean | number | bigint | string;

/** An operator of one operand. */
export type UnaryOperator = '-' | '+' | '~' | '!' | 'typeof';
/** An operator that gives a number or a bigint, or for `+` perhaps a string. */
export type ArithmeticOperator = '+' | '-' | '*' | '/' | '%' | '**' | '&' | '|' | '^' | '<<' | '>>' | '>>>';
/** An operator that gives a boolean. */
export type ComparisonOperator = '<' | '<=' | '>' | '>=' | '===' | '!==' | '==' | '!=' | 'in' | 'instanceof';
/** An operator that gives one of its operands. */
export type LogicalConnective = '&&' | '||' | '??';

/**
 * A pure function as an expression tree. Each node means what it does in JavaScript, for any values, so the tree has no
 * types. It is plain data. A local constant is one shared node, and so are all reads of one member.
 */
export type Expression =
  /** Parameter 0 is the record, and parameter `n` the item of the `each` that is `n` deep. */
  | { readonly kind: 'parameter'; readonly index: number }
  /** The function's second argument, which holds its broadcast sets. */
  | { readonly kind: 'broadcasts' }
  | { readonly kind: 'constant'; readonly value: Constant }
  /** A value from outside that nothing changes, by its index among all that the action captures. */
  | {
      readonly kind: 'captured';
      readonly name: string;
      readonly index: number;
      readonly type: 'date' | 'regexp' | 'array' | 'object' | 'map' | 'set' | 'function' | 'other';
      /** Of a `Date`. */
      readonly time?: number;
    }
  | { readonly kind: 'regexp'; readonly source: string; readonly flags: string }
  /** A global or one of its members, such as `Date` or `Math.max`. */
  | { readonly kind: 'builtIn'; readonly name: string }
  /** `of[name]` */
  | { readonly kind: 'member'; readonly of: Expression; readonly name: string | number }
  /** `of[key]` */
  | { readonly kind: 'lookup'; readonly of: Expression; readonly key: Expression }
  /** What destructuring `of` as an array finds at `index`. Of a string that is a code point, and not `of[index]`. */
  | { readonly kind: 'element'; readonly of: Expression; readonly index: number }
  /** What destructuring `of` as an object leaves for its rest. */
  | { readonly kind: 'rest'; readonly of: Expression; readonly without: readonly string[] }
  | { readonly kind: 'unary'; readonly op: UnaryOperator; readonly of: Expression }
  | {
      readonly kind: 'binary';
      readonly op: ArithmeticOperator | ComparisonOperator | LogicalConnective;
      readonly left: Expression;
      readonly right: Expression;
    }
  | { readonly kind: 'conditional'; readonly test: Expression; readonly yes: Expression; readonly no: Expression }
  /** An entry without a name is spread. */
  | { readonly kind: 'object'; readonly entries: readonly { readonly name?: string; readonly value: Expression }[] }
  | { readonly kind: 'array'; readonly items: readonly Expression[] }
  /** Its parts as strings, joined. */
  | { readonly kind: 'template'; readonly parts: readonly Expression[] }
  /** `of[name](...args)`, for a method that changes nothing. */
  | { readonly kind: 'method'; readonly name: string; readonly of: Expression; readonly args: readonly Expression[] }
  /** `callee(...args)`, or that after `new`. */
  | { readonly kind: 'call' | 'new'; readonly callee: Expression; readonly args: readonly Expression[] }
  /** A part of the function's own text. `source` is a function that is given `uses`, and returns that part. */
  | { readonly kind: 'closure'; readonly source: string; readonly uses: readonly Expression[] }
  /** The original function that this expression was compiled from. */
  | { readonly kind: 'self' }
  /** `of[op](item => body)`, where the item is the parameter `depth`. */
  | {
      readonly kind: 'each';
      readonly op: 'map' | 'filter' | 'some' | 'every' | 'find';
      readonly of: Expression;
      readonly depth: number;
      readonly body: Expression;
    }
  /** `value`, after `first`: locals and destructured parameters can throw even if nothing uses them. */
  | { readonly kind: 'after'; readonly first: readonly Expression[]; readonly value: Expression }
  | { readonly kind: 'throw' }
  /**
   * Code that could not be translated, and may do anything with `uses`. A function that has such a node is not
   * compiled.
   */
  | { readonly kind: 'unknown'; readonly why: string; readonly uses: readonly Expression[] };

/** The expressions of some kinds. */
export type ExpressionOf<Kind extends Expression['kind']> = Expression & { readonly kind: Kind };

/** The expressions that one is made of. */
export function operandsOf(expression: Expression): readonly Expression[] {
  switch (expression.kind) {
    case 'parameter':
    case 'broadcasts':
    case 'constant':
    case 'captured':
    case 'regexp':
    case 'builtIn':
    case 'self':
    case 'throw':
      return [];
    case 'member':
    case 'element':
    case 'rest':
    case 'unary':
      return [expression.of];
    case 'lookup':
      return [expression.of, expression.key];
    case 'binary':
      return [expression.left, expression.right];
    case 'conditional':
      return [expression.test, expression.yes, expression.no];
    case 'object':
      return expression.entries.map(({ value }) => value);
    case 'array':
      return expression.items;
    case 'template':
      return expression.parts;
    case 'method':
      return [expression.of, ...expression.args];
    case 'call':
    case 'new':
      return [expression.callee, ...expression.args];
    case 'closure':
    case 'unknown':
      return expression.uses;
    case 'each':
      return [expression.of, expression.body];
    case 'after':
      return [...expression.first, expression.value];
  }
}

/** An expression without the locals that come before it. */
export function resultOf(expression: Expression): Expression {
  return expression.kind === 'after' ? resultOf(expression.value) : expression;
}

/** The subexpressions whose value may become an expression's result, such as both branches of `?:`. */
export function choicesOf(given: Expression): Expression[] {
  const expression = resultOf(given);
  if (expression.kind === 'conditional') return [expression.yes, expression.no].flatMap(choicesOf);
  if (expression.kind !== 'binary' || !['&&', '||', '??'].includes(expression.op)) return [expression];
  return [expression.left, expression.right].flatMap(choicesOf);
}

/** The members that lead from the record to what an expression reads, if that is all that it does. */
export function pathOf(expression: Expression): (string | number)[] | undefined {
  if (expression.kind === 'parameter') return expression.index === 0 ? [] : undefined;
  if (expression.kind !== 'member' && expression.kind !== 'element') return undefined;
  const holder = pathOf(expression.of);
  return holder && [...holder, expression.kind === 'member' ? expression.name : expression.index];
}
