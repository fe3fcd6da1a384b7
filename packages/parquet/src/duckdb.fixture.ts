import { DuckDBInstance } from '@duckdb/node-api';

const instance = await DuckDBInstance.create(':memory:', { threads: '1', autoinstall_known_extensions: 'false' });
const connection = await instance.connect();

function unrounded(isExact, value, result) {
  if (!isExact) throw new Error(`JavaScript has no value for ${value}. Compare it with queryExactly.`);
  return result;
}

/** One of DuckDB's values as a JavaScript value. It never rounds, and 64-bit integers stay bigints. */
function plain(value) {
  if (typeof value !== 'object' || value === null) return value;
  const dateOf = (ticks, unit) => unrounded(ticks % unit === 0n, value, new Date(Number(ticks / unit)));
  switch (value.constructor.name) {
    case 'DuckDBListValue':
      return value.items.map(plain);
    case 'DuckDBStructValue':
      return Object.fromEntries(Object.entries(value.entries).map(([name, member]) => [name, plain(member)]));
    case 'DuckDBMapValue':
      return new Map(value.entries.map((entry) => [plain(entry.key), plain(entry.value)]));
    case 'DuckDBBlobValue':
      return new Uint8Array(value.bytes);
    case 'DuckDBDecimalValue':
      return value.scale === 0 ? value.value : unrounded(value.value ** 2n < 10n ** 30n, value, Number(String(value)));
    case 'DuckDBDateValue':
      return new Date(value.days * 86_400_000);
    case 'DuckDBTimestampValue':
    case 'DuckDBTimestampTZValue':
      return dateOf(value.micros, 1000n);
    case 'DuckDBTimestampNanosecondsValue':
      return dateOf(value.nanos, 1_000_000n);
    case 'DuckDBIntervalValue':
      return { months: value.months, days: value.days, milliseconds: Number(value.micros / 1000n) };
    default:
      return String(value);
  }
}

export async function query(sql) {
  const result = await connection.runAndReadAll(sql);
  const names = result.columnNames();
  const rows = result.getRows().map((row) => Object.fromEntries(row.map((cell, i) => [names[i], plain(cell)])));
  return { rows, types: result.columnTypes().map(String) };
}

export const readByDuckDb = (path) => query(`FROM read_parquet('${path}')`);

/** One of DuckDB's values with every digit, in the form that `spelt` in exact.fixture.ts gives to millrace's. */
function exact(value) {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0' : String(value);
  switch (value.constructor.name) {
    case 'DuckDBListValue':
      return `[${value.items.map(exact)}]`;
    case 'DuckDBStructValue':
      return `{${Object.entries(value.entries).map(([name, member]) => `${name}: ${exact(member)}`)}}`;
    case 'DuckDBMapValue':
      return `map(${value.entries.map((entry) => `${exact(entry.key)}: ${exact(entry.value)}`)})`;
    case 'DuckDBBlobValue':
      return `bytes ${Buffer.from(value.bytes).toString('hex')}`;
    case 'DuckDBDecimalValue':
      return `${value.value}e-${value.scale}`;
    case 'DuckDBDateValue':
      return `day ${value.days}`;
    case 'DuckDBTimestampNanosecondsValue':
      return `nanos ${value.nanos}`;
    case 'DuckDBTimestampValue':
    case 'DuckDBTimestampTZValue':
      return `nanos ${value.micros * 1000n}`;
    case 'DuckDBIntervalValue':
      return exact({ constructor: { name: 'DuckDBStructValue' }, entries: plain(value) });
    default:
      return JSON.stringify(String(value));
  }
}

/** A query's types, and its rows as text that has every digit. */
export async function queryExactly(sql) {
  const result = await connection.runAndReadAll(sql);
  return { rows: result.getRows().map((row) => row.map(exact).join(' | ')), types: result.columnTypes().map(String) };
}
