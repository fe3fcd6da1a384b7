import { fieldOf, type Key, keyValue, type LogicalNode, type Selector } from '@millrace/core';
import { bunches, copy, partsOf } from './groups.ts';

type Join = Extract<LogicalNode, { kind: 'join' }>;
type Keys = Record<'left' | 'right', Key<Selector>>;

/** For each key of either side, the records that each side has for it. */
export function coGroups(keys: Keys, lefts: readonly unknown[], rights: readonly unknown[]) {
  const tagged = (side: keyof Keys, records: readonly unknown[]) =>
    records.map((record) => ({ side, record, parts: partsOf(keys[side], record) }));
  return bunches([...tagged('left', lefts), ...tagged('right', rights)]).map((bunch) => ({
    parts: bunch[0].parts,
    key: keyValue(keys.left, copy(bunch[0].parts)),
    lefts: bunch.filter(({ side }) => side === 'left').map(({ record }) => record),
    rights: bunch.filter(({ side }) => side === 'right').map(({ record }) => record),
  }));
}

/** The fields that are null when a side is missing. Those of an empty set are known only if it ends in a `select`. */
function fieldsOf(node: LogicalNode, records: readonly unknown[]): string[] {
  if (node.kind === 'project' && node.edit.kind === 'select') return node.edit.fields.map(String);
  return [...new Set(records.flatMap((record) => Object.keys(record as object)))];
}

function merger(node: Join, lefts: readonly unknown[], rights: readonly unknown[]) {
  const [leftFields, rightFields] = [fieldsOf(node.inputs[0], lefts), fieldsOf(node.inputs[1], rights)];
  const shared = node.left.parts.flatMap((part, i) => {
    const other = node.right.parts[i];
    return part.kind === 'field' && other.kind === 'field' && part.name === other.name ? [part.name] : [];
  });
  return (left: object | null, right: object | null) => {
    const row = new Map<string, unknown>();
    for (const field of left === null ? leftFields : Object.keys(left)) row.set(field, fieldOf(left, field));
    const taken = new Set(row.keys());
    for (const field of right === null ? rightFields : Object.keys(right)) {
      if (shared.includes(field)) {
        if (left === null) row.set(field, fieldOf(right, field));
        continue;
      }
      const name = taken.has(field) ? field + node.suffix : field;
      if (row.has(name)) throw new Error(`Both sides of the join have the field ${name}`);
      row.set(name, fieldOf(right, field));
    }
    return Object.fromEntries(row);
  };
}

export function join(node: Join, allLefts: readonly unknown[], allRights: readonly unknown[]): unknown[] {
  const groups = coGroups(node, allLefts, allRights).map((group) => ({
    ...group,
    matched: group.lefts.length > 0 && group.rights.length > 0 && !group.parts.includes(null),
  }));
  if (node.type === 'semi' || node.type === 'anti') {
    return groups.filter(({ matched }) => matched === (node.type === 'semi')).flatMap(({ lefts }) => lefts);
  }
  const build = node.fn ?? merger(node, allLefts, allRights);
  const pair = (left: unknown, right: unknown) => copy(build(copy(left), copy(right)));
  return groups.flatMap(({ matched, lefts, rights }) => {
    if (matched) return lefts.flatMap((left) => rights.map((right) => pair(left, right)));
    return [
      ...(node.type === 'left' || node.type === 'full' ? lefts.map((left) => pair(left, null)) : []),
      ...(node.type === 'right' || node.type === 'full' ? rights.map((right) => pair(null, right)) : []),
    ];
  });
}
