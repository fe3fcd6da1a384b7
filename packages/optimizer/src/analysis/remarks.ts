import { AMOUNT, fieldOf, nodesOf, suggestNames, type UnseenField } from '@millrace/core';
import type { Operator } from '../operators.ts';
import type { RowTypes } from './row-types.ts';
import type { UnseenFields } from './unseen-fields.ts';
import { keyColumns, type Origin, orderedOrigins } from './uses.ts';

const MOST_SAMPLED = 1000;
const MOST_SHOWN = 60;
const YEAR_LAST_DATE = /^\d\d?([-/.]\d\d?[-/.]|[- ][a-z]{3}[- ])(\d\d){1,2}( |$)/i;
const DOTTED_DATE_OR_VERSION = /^\d+\.\d{1,2}\.\d+/;

/** Notes on what is legal but probably a mistake. None of them changes the result. */
export function remarksOn(roots: readonly Operator[], types: RowTypes, unseen: UnseenFields): string[] {
  const remarks = nodesOf(roots).flatMap((operator) => [
    ...keyColumns(operator, types).flatMap(nearlyEqualKeys),
    ...orderedOrigins(operator, types).flatMap(sortedAsText),
  ]);
  return [...remarks, ...[...unseen.values()].flat().map(notInSample)];
}

function sampledText({ source, member }: Origin): string[] {
  const { schema } = source;
  if (schema && !schema.types.some(({ kind }) => kind === 'string')) return [];
  const values = source
    .sample()
    .slice(0, MOST_SAMPLED)
    .map((record) => fieldOf(record, member));
  return values.filter((value) => typeof value === 'string');
}

const placeOf = ({ source, member }: Origin) => `${source.description}, column '${member}'`;
const shown = (text: string) => `'${JSON.stringify(text.slice(0, MOST_SHOWN)).slice(1, -1)}'`;

function nearlyEqualKeys(columns: readonly Origin[]): string[] {
  const spellings = new Map<string, string>();
  for (const key of new Set(columns.flatMap(sampledText))) {
    const folded = key.normalize().toLowerCase();
    const other = spellings.get(folded);
    spellings.set(folded, key);
    if (other === undefined) continue;
    const [how, method] =
      other.normalize() === key.normalize() ? ['how their accents are encoded', 'normalize'] : ['case', 'toLowerCase'];
    const places = [...new Set(columns.map(placeOf))].join(' and ');
    return [
      `${places}: ${shown(other)} and ${shown(key)} differ only in ${how}, and are different keys. To make them one, derive the key with ${method}().`,
    ];
  }
  return [];
}

/** Says so if a column holds dates or numbers as text, whose order is not theirs. */
export function sortedAsText(column: Origin): string[] {
  const { schema, inferredText, guesses } = column.source;
  if (schema && (!inferredText?.includes(column.member) || guesses?.spelled.has(column.member))) return [];
  const cells = sampledText(column);
  if (cells.length > 0 && cells.every((cell) => YEAR_LAST_DATE.test(cell))) {
    const cure = 'To read dates, declare the column in `types`, and set `dateFormat`.';
    return [`${placeOf(column)} has dates such as ${shown(cells[0])}, but is read and sorted as text. ${cure}`];
  }
  const amounts = cells.filter((cell) => AMOUNT.test(cell) && !DOTTED_DATE_OR_VERSION.test(cell));
  if (amounts.length * 2 <= cells.length) return [];
  // Codes of one width, such as 0150 and 5003, have the same order either way.
  if (cells.every((cell) => /^\d+$/.test(cell) && cell.length === cells[0].length)) return [];
  if (!schema)
    return [
      `${placeOf(column)} has numbers as text, so 10 sorts before 9. To sort numbers, derive them with Number().`,
    ];
  const odd =
    cells.find((cell) => !AMOUNT.test(cell)) ?? cells.find((cell) => !/^-?(0|[1-9]\d{0,14})([.,]\d+)?$/.test(cell));
  return [
    `${placeOf(column)} is mostly numbers, but is read as text${odd === undefined ? '' : ` because of ${shown(odd)}`}, so 10 sorts before 9. To read numbers, set \`nulls\` or \`thousands\` for such cells, or declare the column in \`types\`.`,
  ];
}

/** A job that stops reading early, as under a `limit`, never learns whether the field comes. */
function notInSample({ field, operator, source, sampled }: UnseenField): string {
  return `${operator} names the field '${field}', which none of the first records of ${source} has. ${suggestNames(field, sampled, 'fields')}`;
}
