import type { Row } from '@millrace/engine';
import {
  type AnyNode,
  type Expression,
  type Identifier,
  type MemberExpression,
  parseExpressionAt,
  tokenizer,
} from 'acorn';
import { fullAncestor, simple } from 'acorn-walk';
import { UsageError } from '../failure.ts';
import type { Columns } from './columns.ts';
import { asDemanded, type ColumnUse, type Replacement } from './demands.ts';
import { READERS } from './readings.ts';

const SYNTAX = {
  ecmaVersion: 2023,
  sourceType: 'module',
  allowAwaitOutsideFunction: false,
  preserveParens: true,
} as const;

/** The globals that win over a column whose name only resembles theirs. No other global is in scope. */
const BUILT_INS = new Set(
  `undefined NaN Infinity Array BigInt Boolean Date Error Intl JSON Map Math Number Object RegExp Set String URL
  decodeURI decodeURIComponent encodeURI encodeURIComponent isFinite isNaN parseFloat parseInt`.split(/\s+/),
);

export interface RowFunction {
  readonly call: (row: Row) => unknown;
  /** The columns that it names. */
  readonly reads: readonly string[];
  /** The column that is all of the expression, if one is. */
  readonly copies?: string;
}

/**
 * Turns the JavaScript of `--where` or `--derive` into a function that reads only the columns that it names:
 *
 *     amount > 100 && row['Order Date']      (row) => { const amount = row["amount"]; return (amount > 100 && row["Order Date"]); }
 */
export function rowFunction(source: string, columns: Columns, flag: string): RowFunction {
  const tree = parse(source, flag);
  const { variables, members, declared } = namesIn(tree);
  const columnOfNode = new Map<unknown, string>();

  const bound = new Map<string, string>();
  for (const node of variables) {
    const { name } = node;
    if (!columns.types.has(name) && (name === 'row' || BUILT_INS.has(name) || declared.has(name))) continue;
    const column = bound.get(name) ?? columns.resolve(name, flag);
    bound.set(name, column);
    columnOfNode.set(node, column);
  }

  // If a column is itself named `row`, the parameter gets another name.
  const parameter = bound.has('row') || declared.has('row') ? '$row' : 'row';
  const read = (column: string) => `${parameter}[${JSON.stringify(column)}]`;
  const replacements = new Map<AnyNode, Replacement[1]>();
  for (const [node, name] of declared.has('row') ? [] : members) {
    const column = columns.resolve(name, flag);
    columnOfNode.set(node, column);
    replacements.set(node, read(column));
  }

  const uses: ColumnUse[] = [];
  fullAncestor(tree, (node, _, ancestors) => {
    const column = columnOfNode.get(node);
    if (column === undefined) return;
    const code = replaced(source, node as AnyNode, replacements);
    const nodes = (ancestors as AnyNode[]).filter(({ type }) => type !== 'ParenthesizedExpression').reverse();
    if (!declared.has(code)) uses.push({ column, code, nodes });
  });
  for (const [node, code] of asDemanded(uses, columns, flag)) replacements.set(node, code);

  const bindings = [...bound].map(([name, column]) => `const ${name} = ${read(column)}; `).join('');
  const code = `'use strict'; return (${parameter}) => { ${bindings}return (${replaced(source, tree, replacements)}\n); }`;
  return {
    call: new Function(...Object.keys(READERS), code)(...Object.values(READERS)),
    copies: columnOfNode.get(tree),
    reads: [...new Set(columnOfNode.values())],
  };
}

/** The code of a node. Of nodes that lie in each other, the outer one is replaced. */
function replaced(source: string, whole: AnyNode, replacements: ReadonlyMap<AnyNode, Replacement[1]>): string {
  const codeOf = (inner: AnyNode) => replaced(source, inner, replacements);
  let [text, at] = ['', whole.start];
  for (const [{ start, end }, code] of [...replacements].sort(([a], [b]) => a.start - b.start || b.end - a.end)) {
    if (start < at || end > whole.end) continue;
    [text, at] = [text + source.slice(at, start) + (typeof code === 'string' ? code : code(codeOf)), end];
  }
  return text + source.slice(at, whole.end);
}

function parse(source: string, flag: string): Expression {
  const refusal = (why: string) => new UsageError(`${flag} has '${source}', which ${why}`);
  let tree: Expression;
  try {
    tree = parseExpressionAt(source, 0, SYNTAX);
    const [extra] = tokenizer(source.slice(tree.end), SYNTAX);
    if (extra !== undefined) throw new SyntaxError(`Unexpected '${source.slice(tree.end).trim()}'`);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const hint = "Join conditions with && or ||, quote text, and write row['Order Date'] for a name with spaces.";
    throw refusal(`is not a JavaScript expression: ${error.message}. ${hint}`);
  }
  simple(tree, {
    AssignmentExpression({ operator }) {
      if (operator === '=') throw refusal('assigns. To compare, write == or ===.');
    },
  });
  return tree;
}

/** The variables that an expression uses, the names that it declares itself, and each `row.name` or `row['name']`. */
function namesIn(tree: Expression) {
  const variables = new Set<Identifier>();
  const members = new Map<MemberExpression, string>();
  const declared = new Set<string>();
  simple(tree, {
    Identifier: (node) => variables.add(node),
    Pattern(node) {
      if (node.type === 'Identifier') declared.add(node.name);
    },
    MemberExpression(node) {
      const { object, property, computed } = node;
      if (object.type !== 'Identifier' || object.name !== 'row') return;
      if (!computed && property.type === 'Identifier') members.set(node, property.name);
      else if (property.type === 'Literal') members.set(node, String(property.value));
      else return;
      variables.delete(object);
    },
  });
  return { variables, members, declared };
}
