import { columnOf, columnValues, type Scratch } from '@millrace/columns';
import {
  type Batch,
  type Column,
  type DataType,
  dateText,
  isDate,
  isMap,
  isPlainObject,
  isSet,
  type Member,
  membersOf,
  nanosOfDate,
  TYPES,
  typedDate,
  typeOfDate,
  unknownField,
} from '@millrace/core';
import { type DateOptions, formatOf, MONTH_NAMES, piecesOfFormat } from '../cells/dates.ts';
import { TimeZone } from '../cells/time-zone.ts';
import { option } from '../messages.ts';
import { badOption } from '../options.ts';

/** `shown` is what the clock shows, as if that were in UTC. */
type Piece = (shown: Date, offset: number, nanos: number) => string;

const padded = (value: number, digits: number) => String(value).padStart(digits, '0');

function offsetText(offset: number, colon: string): string {
  const seconds = Math.abs(offset) / 1000;
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, ...(seconds % 60 ? [seconds % 60] : [])];
  return (offset < 0 ? '-' : '+') + parts.map((part) => padded(part, 2)).join(colon);
}

function monthName(month: number): string {
  const name = MONTH_NAMES.slice(month * 16, month * 16 + 16).replaceAll('\0', '');
  return name[0].toUpperCase() + name.slice(1);
}

function pieceOf({ piece, part }: ReturnType<typeof piecesOfFormat>[number]): Piece {
  const digits = piece.length;
  switch (part) {
    case 'year':
      return (shown) =>
        digits === 4 || piece === '%Y' ? padded(shown.getUTCFullYear(), 4) : padded(shown.getUTCFullYear() % 100, 2);
    case 'month':
      if (/^(MM?|%m)$/.test(piece)) return (shown) => padded(shown.getUTCMonth() + 1, digits);
      return (shown) => monthName(shown.getUTCMonth()).slice(0, /MMMM|B/.test(piece) ? undefined : 3);
    case 'day':
      return (shown) => padded(shown.getUTCDate(), digits);
    case 'hour':
      return /h|I/.test(piece)
        ? (shown) => padded(shown.getUTCHours() % 12 || 12, digits)
        : (shown) => padded(shown.getUTCHours(), digits);
    case 'minute':
      return (shown) => padded(shown.getUTCMinutes(), 2);
    case 'second':
      return (shown) => padded(shown.getUTCSeconds(), 2);
    case 'fraction':
      return (shown, _, nanos) =>
        padded(shown.getUTCMilliseconds() * 1e6 + nanos, 9).slice(0, piece === '%f' ? 6 : digits);
    case 'half':
      return (shown) => (piece === 'a' ? ['am', 'pm'] : ['AM', 'PM'])[Number(shown.getUTCHours() >= 12)];
    case 'zone':
      return (_, offset) => offsetText(offset, /^(ZZ|XX|%z)$/.test(piece) ? '' : ':');
    default:
      return () => piece;
  }
}

/** Only an instant is moved to the zone: a calendar date, and a time with no zone, are what a clock shows already. */
function speller(format: string | undefined, zone: TimeZone | undefined): (date: Date) => string | null {
  const pieces = format === undefined ? undefined : piecesOfFormat(format).map(pieceOf);
  return (date) => {
    const [type, millis, nanos] = [typeOfDate(date), date.getTime(), nanosOfDate(date)];
    const own = type.kind === 'timestamp' && type.zoned ? zone : undefined;
    if (Number.isNaN(millis) || !(pieces || own)) return dateText(date);
    const offset = own?.offsetAt(millis) ?? 0;
    const shown = typedDate(TYPES.timestamp, millis + offset, nanos);
    return pieces
      ? pieces.map((piece) => piece(shown, offset, nanos)).join('')
      : dateText(shown) + offsetText(offset, ':');
  };
}

function mayHoldDates(type: DataType): boolean {
  if (type.kind === 'list') return mayHoldDates(type.item);
  if (type.kind === 'map') return mayHoldDates(type.value);
  if (type.kind === 'struct') return type.fields.some((field) => mayHoldDates(field.type));
  return type.kind === 'date' || type.kind === 'timestamp' || type.kind === 'any';
}

/** A writer's options for dates, if it has any. `fields` are the records', where the plan knows them. */
export function dateOptionsOf(
  { dateFormat, timeZone }: DateOptions,
  fields: readonly string[] | null,
): DateOptions | undefined {
  const formats = typeof dateFormat === 'string' ? [dateFormat] : Object.values(dateFormat ?? {});
  for (const format of formats.filter((each) => piecesOfFormat(each).every(({ part }) => !part))) {
    throw badOption('dateFormat', format, "a pattern such as 'DD/MM/YYYY HH:mm'");
  }
  for (const name of typeof dateFormat === 'object' && fields ? Object.keys(dateFormat) : []) {
    if (!fields?.some((field) => formatOf({ dateFormat: { [name]: name } }, field)))
      throw unknownField(name, fields ?? [], option('dateFormat'));
  }
  return (dateFormat ?? timeZone) === undefined ? undefined : { dateFormat, timeZone };
}

/** Gives a batch with its dates as text, at any depth. */
export function datePrinter(scratch: Scratch, options: DateOptions): (batch: Batch) => Batch {
  const zone = options.timeZone === undefined ? undefined : new TimeZone(options.timeZone);
  const spellers = new Map<Member | undefined, ReturnType<typeof speller>>();

  /** Without a `member`, the value is a whole record. */
  function printed(value: unknown, member: Member | undefined): unknown {
    if (isDate(value)) {
      if (!spellers.has(member)) spellers.set(member, speller(formatOf(options, member), zone));
      // An invalid date is left for the writer to handle.
      return spellers.get(member)?.(value) ?? value;
    }
    if (Array.isArray(value) || isSet(value)) return [...value].map((item, i) => printed(item, member ?? i));
    if (isMap(value)) return new Map([...value].map(([key, item]) => [key, printed(item, member)]));
    if (!isPlainObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, printed(field, member ?? name)]));
  }

  return (batch) => {
    const members = membersOf(batch.shape);
    const columns = batch.columns.map((column, i): Column => {
      const isLeft = !zone && batch.shape.kind !== 'value' && formatOf(options, members[i]) === undefined;
      if (isLeft || !mayHoldDates(column.type)) return column;
      const values = Array.from(
        columnValues(scratch.arena, column, batch.length, 'exact'),
        (value) => printed(value, members[i]) ?? null,
      );
      const spelled = columnOf(scratch, values, 'Writing dates');
      // A field that a record lacks stays absent.
      if (column.nulls && spelled.nulls)
        for (let row = 0; row < batch.length; row++) spelled.nulls[row] = column.nulls[row] || spelled.nulls[row];
      return spelled;
    });
    return { ...batch, columns };
  };
}
