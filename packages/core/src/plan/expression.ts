/** A value that an expression can hold as it is. */
export type Constant = undefined | null | boolean | number | string;

/** An operator of one operand. */
export type UnaryOperator = '-' | '+' | '~' | '!';
/** An operator that gives a number, or for `+` perhaps a string. */
export type ArithmeticOperator = '+' | '-' | '*' | '/' | '%' | '**' | '&' | '|' | '^' | '<<' | '>>' | '>>>';
/** An operator that gives a boolean. */
export type ComparisonOperator = '<' | '<=' | '>' | '>=' | '===' | '!==' | '==' | '!=';
/** An operator that gives one of its operands. */
export type LogicalConnective = '&&' | '||' | '??';

/** The methods of strings that run on columns. */
export type TextMethod =
  | 'at'
  | 'charAt'
  | 'endsWith'
  | 'includes'
  | 'slice'
  | 'split'
  | 'startsWith'
  | 'substring'
  | 'toLowerCase'
  | 'toUpperCase'
  | 'trim'
  | 'trimEnd'
  | 'trimStart';

/**
 * A function's meaning, in the subset of JavaScript that runs on columns. Each kind means what it does in JavaScript,
 * for whatever values it meets: there are no types here. It is plain data, and a local constant is one shared node.
 */
export type Expression =
  /** Parameter 0 is the record, and parameter `n` the item of the `each` that is `n` deep. */
  | { readonly kind: 'parameter'; readonly index: number }
  | { readonly kind: 'constant'; readonly value: Constant }
  /** `of[name]` */
  | { readonly kind: 'member'; readonly of: Expression; readonly name: string | number }
  /** What destructuring `of` as an array finds at `index`. Of a string that is a code point, and not `of[index]`. */
  | { readonly kind: 'element'; readonly of: Expression; readonly index: number }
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
  | {
      readonly kind: 'method';
      readonly name: TextMethod;
      readonly of: Expression;
      readonly args: readonly Expression[];
    }
  /** `of.split(regex)`, where the regex matches one UTF-16 unit of a class, or with `runs`, one or more of them. */
  | {
      readonly kind: 'splitAt';
      readonly of: Expression;
      readonly unit: { readonly source: string; readonly flags: string };
      readonly runs: boolean;
    }
  /** A function of `Math` that takes numbers, by its name there. */
  | { readonly kind: 'math'; readonly name: string; readonly args: readonly Expression[] }
  /** `of.map(item => body)` or `of.filter(item => body)`, where the item is the parameter `depth`. */
  | {
      readonly kind: 'each';
      readonly op: 'map' | 'filter';
      readonly of: Expression;
      readonly depth: number;
      readonly body: Expression;
    }
  /** `value`, after `first`: locals and destructured parameters can throw even if nothing uses them. */
  | { readonly kind: 'after'; readonly first: readonly Expression[]; readonly value: Expression };
