import type { AnyNode, BinaryExpression, Literal } from 'acorn';
import { UsageError } from '../failure.ts';
import type { Columns } from './columns.ts';
import { type Form, formOf, isLong, isTemporal, PLAIN_NUMBER } from './forms.ts';
import { lateNumber, lateSum } from './late-sums.ts';
import { exactly } from './long-integers.ts';
import { timeIn, truthIn } from './readings.ts';

/** One place where an expression reads a column. */
export interface ColumnUse {
  readonly column: string;
  /** The code that reads it. */
  readonly code: string;
  /** The node that reads it, then each that it lies in, without parentheses. */
  readonly nodes: readonly AnyNode[];
}

/** The code to put in a node's place, which may be made from that of the nodes inside it. */
export type Replacement = readonly [node: AnyNode, code: string | ((codeOf: (inner: AnyNode) => string) => string)];

const EQUALITY = /^[=!]==?$/;
const ORDER = /^[<>]=?$/;
const DAY = /^\d{4}-\d\d-\d\d/;
const LOOK_UPS = ['includes', 'has'];

function bare(node: AnyNode): AnyNode {
  return node.type === 'ParenthesizedExpression' ? bare(node.expression) : node;
}

const BOOLEANS: Form = { holds: 'booleans', asText: false };
const mayHaveBooleansAsText = ({ holds, asText }: Form) => holds === 'empty' || (holds === 'booleans' && asText);
const asBoolean = (code: string, { holds }: Form) => `${holds === 'empty' ? '$maybeBoolean' : '$boolean'}(${code})`;
const isTruth = ({ value }: Literal) => typeof value === 'boolean';
const isText = (node: AnyNode) =>
  node.type === 'TemplateLiteral' || (node.type === 'Literal' && typeof node.value === 'string');
const isNamed = (node: AnyNode, name: string) => node.type === 'Identifier' && node.name === name;
const calls = (node: AnyNode, name: string) =>
  (node.type === 'CallExpression' || node.type === 'NewExpression') && isNamed(node.callee, name);

/**
 * Reads each column, or the literal beside it, as its use demands, so that an expression means the same for a CSV file
 * and for a typed copy of it. What is left here, the planner checks.
 */
export function asDemanded(uses: readonly ColumnUse[], columns: Columns, flag: string): Replacement[] {
  const forms = new Map([...new Set(uses.map(({ column }) => column))].map((name) => [name, formOf(columns, name)]));
  const formAt = (node: AnyNode) => forms.get(uses.find(({ nodes }) => nodes[0] === node)?.column as string);

  return uses.flatMap((given): Replacement[] => {
    const form = forms.get(given.column) as Form;
    const use = withDefault(given, form) ?? given;
    const [node, parent] = use.nodes;
    if (form.holds === 'unknown') return [];
    const exact = isLong(form) ? exactly(use, (other) => joinsText(other) || formAt(other)?.holds === 'text') : [];
    if (exact.length > 0) return exact;
    const other =
      parent?.type === 'BinaryExpression' ? bare(bare(parent.left) === node ? parent.right : parent.left) : undefined;
    if (
      other &&
      parent.type === 'BinaryExpression' &&
      (EQUALITY.test(parent.operator) || ORDER.test(parent.operator))
    ) {
      if (isTemporal(form) && isUnquotedDay(other))
        throw new UsageError(
          `${flag} compares the dates in '${use.column}' with a number. Quote a date, as in '2024-01-31'.`,
        );
      return other.type === 'Literal'
        ? againstLiteral(use, form, parent, other)
        : againstOther(use, form, parent, formAt(other), other);
    }
    const isSum = other && parent.type === 'BinaryExpression' && parent.operator === '+';
    const adds = isSum && isNumeric(other, formAt(other));
    if (adds && form.holds === 'numerals') return [[node, `$number(${use.code})`]];
    if (adds && form.holds === 'numbers' && (form.isJson || form.isGuess)) {
      const sum = lateSum(use, uses, forms);
      if (sum || form.isJson) return [sum ?? [node, lateNumber(use.code)]];
    }
    const listed = listedLiterals(use);
    if (listed?.some(isTruth) && mayHaveBooleansAsText(form)) {
      const truths = listed.flatMap((literal) => spelled(literal, BOOLEANS, ([truth]) => [literal, truth]));
      return [[node, asBoolean(use.code, form)], ...truths];
    }
    if (listed && !isTemporal(form))
      return listed.flatMap((literal) => spelled(literal, form, (all) => [literal, all.join(', ')]));
    const code = converted(use, form, listed ? 'text' : demandOf(use.nodes, other, flag), flag);
    return code === undefined ? [] : [[node, code]];
  });
}

/** As `2024`, `20240131` and `2024-10-31` are, which is 1983. */
function isUnquotedDay(node: AnyNode): boolean {
  if (node.type === 'BinaryExpression')
    return /^[-/]$/.test(node.operator) && node.right.type === 'Literal' && isUnquotedDay(node.left);
  return node.type === 'Literal' && /^\d{4}(\d\d){0,2}$/.test(node.raw ?? '');
}

/** Where `column ?? literal` is compared, it counts as the column, with the literal written as a cell of it would be. */
function withDefault({ column, code, nodes: [node, ...outer] }: ColumnUse, form: Form): ColumnUse | undefined {
  const [choice, user] = outer;
  const isCompared = user?.type === 'BinaryExpression' && (EQUALITY.test(user.operator) || ORDER.test(user.operator));
  if (!isCompared || choice.type !== 'LogicalExpression' || bare(choice.left) !== node) return undefined;
  const literal = bare(choice.right);
  if (literal.type !== 'Literal' || (choice.operator !== '??' && !(choice.operator === '||' && isTemporal(form))))
    return undefined;
  const other = bare(bare(user.left) === choice ? user.right : user.left);
  const { value, raw } = literal;
  const time = isTemporal(form) && typeof value === 'string' ? timeIn(value) : undefined;
  let cell: string | undefined;
  if (time !== undefined) cell = form.asText ? raw : `new Date(${time})`;
  else if (form.holds === 'booleans' && isTruth(literal)) cell = form.asText ? `'${value}'` : raw;
  else if (value === '' && other.type === 'Literal' && other.value !== '') cell = raw;
  return cell && other.type === 'Literal'
    ? { column, code: `(${code} ${choice.operator} ${cell})`, nodes: outer }
    : undefined;
}

type Demand = 'truth' | 'number' | 'text' | 'date' | undefined;

function demandOf([node, parent, ...outer]: readonly AnyNode[], other: AnyNode | undefined, flag: string): Demand {
  switch (parent?.type) {
    case undefined:
      return flag === '--where' ? 'truth' : undefined;
    case 'UnaryExpression':
      return parent.operator === '!' ? 'truth' : /^[-+]$/.test(parent.operator) ? 'number' : undefined;
    case 'LogicalExpression':
      return parent.operator === '??' ? demandOf([parent, ...outer], undefined, flag) : 'truth';
    case 'ConditionalExpression':
      return bare(parent.test) === node || demandOf([parent, ...outer], undefined, flag) === 'truth'
        ? 'truth'
        : undefined;
    case 'BinaryExpression':
      if (parent.operator !== '+') return /^[-*/%]/.test(parent.operator) ? 'number' : undefined;
      return other?.type === 'Literal' && typeof other.value === 'number'
        ? 'number'
        : other && joinsText(other)
          ? 'text'
          : undefined;
    case 'TemplateLiteral':
      return 'text';
    case 'MemberExpression': {
      const name =
        bare(parent.object) === node && !parent.computed && parent.property.type === 'Identifier'
          ? parent.property.name
          : '';
      if (name in Object.prototype) return undefined;
      return name in String.prototype ? 'text' : name in Date.prototype ? 'date' : undefined;
    }
    case 'NewExpression':
      return calls(parent, 'Date') && parent.arguments.length === 1 ? 'date' : undefined;
    case 'CallExpression': {
      const { callee } = parent;
      if (callee.type === 'MemberExpression' && isNamed(callee.object, 'Date') && isNamed(callee.property, 'parse'))
        return 'date';
      const isPattern = callee.type === 'MemberExpression' && callee.object.type === 'Literal' && callee.object.regex;
      if (isPattern || calls(parent, 'String')) return 'text';
      return calls(parent, 'Boolean') ? 'truth' : calls(parent, 'Number') ? 'number' : undefined;
    }
    default:
      return undefined;
  }
}

/** `form` is that of the column which the node reads, if it reads one. */
function isNumeric(node: AnyNode, form: Form | undefined): boolean {
  if (form) return isLong(form) || form.holds === 'numbers' || form.holds === 'numerals';
  if (node.type === 'Literal') return typeof node.value === 'number';
  if (node.type === 'UnaryExpression') return node.operator === '-' || node.operator === '+';
  if (node.type !== 'BinaryExpression') return calls(node, 'Number') || calls(node, 'BigInt');
  return node.operator === '+'
    ? !joinsText(node) && [node.left, node.right].some((side) => isNumeric(bare(side), undefined))
    : /^[-*/%]/.test(node.operator);
}

function joinsText(node: AnyNode): boolean {
  return (
    isText(node) ||
    (node.type === 'BinaryExpression' && node.operator === '+' && [node.left, node.right].map(bare).some(joinsText))
  );
}

function converted({ code, column, nodes }: ColumnUse, form: Form, demand: Demand, flag: string): string | undefined {
  const unlessNull = (value: string) => `(${code} === null ? null : ${value})`;
  if (form.asText) {
    if (form.holds === 'booleans' && demand === 'number') return asBoolean(code, form);
    if (mayHaveBooleansAsText(form) && demand === 'truth') return asBoolean(code, form);
    if (form.holds === 'long integers' && demand === 'truth') return `$integer(${code})`;
    if (!isTemporal(form)) return undefined;
    if (demand === 'date') return unlessNull(`new Date($time(${code}))`);
    return demand === 'number' && !(nodes[1].type === 'BinaryExpression' && nodes[1].operator === '+')
      ? `$time(${code})`
      : undefined;
  }
  if (demand !== 'text') return undefined;
  if (form.holds === 'days') return unlessNull(`${code}.toISOString().slice(0, 10)`);
  if (form.holds !== 'times') return nodes[1].type === 'MemberExpression' ? unlessNull(`String(${code})`) : undefined;
  throw new UsageError(
    `${flag} uses '${column}' as text, but it holds times. For their text in UTC, write ${code}.toISOString().`,
  );
}

/** As in `['a', 'b'].includes(column)` and `new Set(['a', 'b']).has(column)`. */
function listedLiterals({ nodes: [, call] }: ColumnUse): Literal[] | undefined {
  const callee = call?.type === 'CallExpression' && call.callee.type === 'MemberExpression' ? call.callee : undefined;
  if (callee?.property.type !== 'Identifier' || !LOOK_UPS.includes(callee.property.name)) return undefined;
  const holder = bare(callee.object);
  const list = holder.type === 'NewExpression' && calls(holder, 'Set') ? holder.arguments[0] : holder;
  return list?.type === 'ArrayExpression' ? list.elements.filter((item) => item?.type === 'Literal') : undefined;
}

/** The code for each value that a column may have where it means what a literal says, if the literal alone will not do. */
function spellingsOf({ value, raw = '' }: Literal, { holds, asText, isGuess, isJson }: Form): string[] {
  if (holds === 'booleans' || (holds === 'empty' && /^(true|false)$/i.test(String(value)))) {
    const truth = typeof value === 'string' ? truthIn(value) : value === 0 || value === 1 ? value === 1 : value;
    if (typeof truth !== 'boolean') return [];
    if (!asText) return isJson && value !== truth ? [String(truth), raw] : [String(truth)];
    const words = truth ? ['true', 'True', 'TRUE'] : ['false', 'False', 'FALSE'];
    return typeof value === 'string' && words.includes(value) ? words.map((word) => `'${word}'`) : [];
  }
  // A long number has lost digits by now, but its text has them.
  const digits = typeof value === 'number' && /^\d+$/.test(raw) ? raw : String(value);
  if (!PLAIN_NUMBER.test(digits) || holds === 'days' || holds === 'times') return [];
  const isBig = !digits.includes('.') && (holds === 'bigints' || !Number.isSafeInteger(Number(digits)));
  const [number, text] = [isBig ? `${digits}n` : digits, `'${digits}'`];
  if (holds === 'empty' || holds === 'numerals' || (isGuess && !asText) || (isJson && typeof value === 'string'))
    return [number, text];
  if (asText) return typeof value === 'string' ? [] : [text];
  return typeof value === (isBig ? 'bigint' : 'number') ? [] : [number];
}

function spelled(literal: Literal, form: Form, replace: (spellings: string[]) => Replacement): Replacement[] {
  const spellings = spellingsOf(literal, form);
  return spellings.length > 0 ? [replace(spellings)] : [];
}

function againstLiteral(use: ColumnUse, form: Form, comparison: BinaryExpression, literal: Literal): Replacement[] {
  const { code, nodes } = use;
  const { operator } = comparison;
  const { value, raw = '' } = literal;
  const negated = (test: string) => `${operator.startsWith('!') ? '!' : ''}(${test})`;
  const isTime = isTemporal(form) || (form.holds === 'empty' && ORDER.test(operator) && DAY.test(String(value)));
  const time = isTime && typeof value === 'string' ? timeIn(value) : undefined;
  if (time !== undefined) {
    // Days as text have the order of days.
    if (form.asText && form.holds === 'days' && String(value).length === 10) return [];
    const own = form.asText ? `$time(${code})` : code;
    const ordered = bare(comparison.left) === literal ? `${time} ${operator} ${own}` : `${own} ${operator} ${time}`;
    const test = ORDER.test(operator) ? ordered : `${own} >= ${time} && ${own} <= ${time}`;
    return [[comparison, negated(`${code} !== null && ${test}`)]];
  }
  if (ORDER.test(operator)) {
    if (typeof value === 'string') return isLong(form) && /^-?[1-9]\d*$/.test(value) ? [[literal, `${value}n`]] : [];
    return typeof value === 'number' && /^\d{16,}$/.test(raw) ? [[literal, `${raw}n`]] : [];
  }
  if (mayHaveBooleansAsText(form) && (isTruth(literal) || (form.holds === 'booleans' && (value === 0 || value === 1))))
    return [
      [nodes[0], asBoolean(code, form)],
      [literal, String(Boolean(value))],
    ];
  return spelled(literal, form, (all) => [comparison, negated(all.map((each) => `${code} === ${each}`).join(' || '))]);
}

/** Two times are compared as milliseconds, two booleans as booleans and long integers as such, however each is held. */
function againstOther(
  { code, nodes: [node] }: ColumnUse,
  form: Form,
  { operator }: BinaryExpression,
  other: Form | undefined,
  otherNode: AnyNode,
): Replacement[] {
  if (form.holds === 'booleans') return form.asText && other?.holds === 'booleans' ? [[node, `$boolean(${code})`]] : [];
  if (isLong(form)) {
    const converts = other?.holds === 'numerals' ? ORDER.test(operator) : isNumeric(otherNode, other);
    return converts ? [[node, `$integer(${code})`]] : [];
  }
  const isDate = otherNode.type === 'NewExpression' && calls(otherNode, 'Date') && ORDER.test(operator);
  if (!isTemporal(form) || !(isDate || (other && isTemporal(other)))) return [];
  if ([form, other].every((each) => each?.asText && each.holds === 'days')) return [];
  // No time is before or after a missing one.
  const time = `(${form.asText ? `$time(${code})` : `${code}?.getTime()`} ?? ${ORDER.test(operator) ? 'NaN' : 'null'})`;
  return [[node, time]];
}
