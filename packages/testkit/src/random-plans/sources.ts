import { type Random, seededRandom } from './random.ts';
import { type Column, type ColumnType, label, listOf, quoted, type Table } from './table.ts';

const NUMBERS = [0, 1, -1, 1.5, -2.25, 0.0625, 7, 1000000, null];
const FILE_TEXTS = [
  'a',
  'b',
  'ab',
  'x',
  'xy',
  'yz',
  'z',
  '',
  null,
  'null',
  '5',
  '\uff5e',
  '😀',
  'é',
  'a,"b"\nc',
  '__proto__',
  'a long text that shares its start, 1',
  'a long text that shares its start, 2',
];
const TEXTS = [...FILE_TEXTS, 'a\0', 'a\0b', '\ud800', '\udc00'];

/** Values of every kind, as source text. Among them are equal ones that are stored differently. */
const ANYTHING = [
  ...[
    'null',
    'true',
    'false',
    '0',
    '-0',
    'NaN',
    '5',
    '5n',
    "'5'",
    "''",
    'Infinity',
    '-Infinity',
    '2n ** 70n',
    '2 ** 53',
    '2n ** 53n + 1n',
  ],
  ...[
    'new Date(0)',
    'new Date(-1e12)',
    'new Uint8Array([0, 255])',
    'new Uint8Array(0)',
    '[]',
    '[null]',
    "['x', 'yz']",
    "['xy', 'z']",
  ],
  ...[
    '{}',
    '{ a: 1, b: 2 }',
    '{ b: 2, a: 1 }',
    '{ a: [{ b: null }] }',
    "new Map([[1, 'a']])",
    'new Set([1, 2])',
    'new Set([2, 1])',
  ],
];

const literal = (value: string | number | null) => (typeof value === 'string' ? quoted(value) : String(value));

function choicesOf(random: Random, type: Exclude<ColumnType, 'int'>): string[] {
  if (type === 'number') return [...NUMBERS.map(literal), '-0', ...(random.chance(0.3) ? ['NaN'] : [])];
  return type === 'text' ? TEXTS.map(literal) : ANYTHING;
}

function csvCell(value: unknown): string {
  if (typeof value !== 'string') return String(value ?? '');
  return value === '' || /[",\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value;
}

const CSV_TYPES = { int: 'number', number: 'number?', text: 'string?', any: 'string?' };

function csvLines(columns: readonly Column[], rows: readonly unknown[][]): string[] {
  return [columns.map(({ name }) => name), ...rows].map((row) => row.map(csvCell).join(','));
}

/** In a ragged file, every other line has no null fields, and has the rest backwards. */
function jsonLines(columns: readonly Column[], rows: readonly unknown[][], ragged: boolean): string[] {
  return rows.map((row, line) => {
    const fields = columns.map(({ name }, c) => [name, row[c]]);
    const written = ragged && line % 2 === 1 ? fields.filter(([, value]) => value !== null).reverse() : fields;
    return JSON.stringify(Object.fromEntries(written));
  });
}

export interface SourceSize {
  /** The most rows in a source. */
  readonly rows: number;
  /** The length of a text column that makes rows heavy, or 0 for none. */
  readonly padding: number;
}

/** A source of values, of computed rows or of a file, which it adds to `files`. */
export function randomSource(random: Random, size: SourceSize, files: Map<string, string>): Table {
  const kind = random.pick(['from', 'range', 'csv', 'jsonl'] as const);
  const share = size.padding > 0 ? 1 : random.pick([0, 0.1, 0.5, 1, 1, 1, 1, 1, 1, 1]);
  const rows = Math.ceil(size.rows * share);
  const keys = Math.max(1, random.pick([3, 12, rows >> 1, rows * 2]));
  // The cells have their own generator, so that fewer rows leave the rest of the plan as it is.
  const cells = seededRandom(random.below(2 ** 30));
  const inFile = kind === 'csv' || kind === 'jsonl';
  const columns: Column[] = [
    { name: 'k', type: 'int' },
    { name: 's', type: 'text' },
    { name: random.pick(['n', 'n', 'constructor']), type: 'number' },
    { name: random.pick(['v', 'v', '__proto__', 'a "b"']), type: inFile || random.chance(0.3) ? 'int' : 'any' },
  ];
  const padded = size.padding > 0 ? [...columns, { name: 'pad', type: 'text' } as const] : columns;
  const table = (code: string): Table => ({ code, columns: padded, rows, ordered: true, exact: true });

  if (inFile) {
    const values = Array.from({ length: Math.max(rows, 1) }, (_, i) => [
      ...[cells.below(keys), cells.pick(FILE_TEXTS), cells.pick(NUMBERS), cells.below(9)],
      ...(size.padding > 0 ? [String(i % 997).padEnd(size.padding, '.')] : []),
    ]);
    // Several files make several tasks, however few the rows.
    const perFile = Math.ceil(values.length / random.pick([1, 1, 2, 5]));
    const ragged = kind === 'jsonl' && random.chance(0.5);
    const paths: string[] = [];
    for (let start = 0; start < values.length; start += perFile) {
      const [path, part] = [`${files.size}.${kind}`, values.slice(start, start + perFile)];
      const lines = kind === 'csv' ? csvLines(padded, part) : jsonLines(padded, part, ragged);
      files.set(path, `${lines.join('\n')}\n`);
      paths.push(`folder + '/${path}'`);
    }
    const types = padded.map((column) => `${label(column)}: '${CSV_TYPES[column.type]}'`);
    const code =
      kind === 'csv'
        ? `readCsv([${paths.join(', ')}], { columns: { ${types.join(', ')} } })`
        : `readJsonl([${paths.join(', ')}])${ragged ? `.select(${listOf(padded)})` : ''}`;
    return { ...table(code), rows: values.length };
  }

  const choices = columns.map(({ type }) => (type === 'int' ? null : choicesOf(random, type)));
  if (kind === 'from' && rows <= 200 && size.padding === 0) {
    const row = () =>
      columns.map(
        (column, c) => `${label(column)}: ${choices[c] === null ? cells.below(keys) : cells.pick(choices[c])}`,
      );
    return table(`from([${Array.from({ length: rows }, () => `\n  { ${row().join(', ')} },`).join('')}\n])`);
  }
  const fields = columns.map((column, c) => {
    const draw = `(Math.imul(i + ${cells.below(1000)}, ${2 * cells.below(2 ** 29) + 1}) >>> 8)`;
    return `${label(column)}: ${choices[c] === null ? `${draw} % ${keys}` : `[${choices[c].join(', ')}][${draw} % ${choices[c].length}]`}`;
  });
  if (size.padding > 0) fields.push(`pad: String(i % 997).padEnd(${size.padding}, '.')`);
  const make = `(i) => ({ ${fields.join(', ')} })`;
  return table(kind === 'from' ? `from([...Array(${rows}).keys()].map(${make}))` : `range(${rows}).map(${make})`);
}
