import { TYPES } from './data-type.ts';
import { type DateType, typedDate, typeOfDate } from './dates.ts';
import { onEveryThread } from './engine-functions.ts';
import { isDate } from './realms.ts';

/** The units of `dateTrunc`, longest first. */
export const DATE_UNITS = ['year', 'quarter', 'month', 'week', 'day', 'hour', 'minute', 'second'] as const;
/** What `dateTrunc` rounds down to. A week starts on Monday. */
export type DateUnit = (typeof DATE_UNITS)[number];

/** Rounds down a time, in milliseconds since 1970. */
type Truncator = (millis: number) => number;

const DAY = 86_400_000;
/** The units that in UTC always have one length. */
const LENGTHS: Partial<Record<DateUnit, number>> = { second: 1000, minute: 60_000, hour: 3_600_000, day: DAY };
const ISO = /^(\d{4}-\d\d-(\d\d))(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:Z|([+-]\d\d):?(\d\d)?)?)?$/;
const WALL_CLOCK: DateType = { kind: 'timestamp', unit: 'ms', zoned: false };
/** How many days, hours, minutes or seconds a truncator remembers its result for. It is a power of two. */
const REMEMBERED = 4096;

/** `Date.parse` alone would take `3/4/2024`, 30 February, and no offset as local time. Those are NaN or UTC here. */
export function parseIsoDate(text: string): number {
  const parts = ISO.exec(text);
  if (parts === null || new Date(parts[1]).getUTCDate() !== Number(parts[2])) return Number.NaN;
  return Date.parse(`${parts[1]}T${parts[3] ?? '00:00'}${parts[4] ?? '+00'}:${parts[5] ?? '00'}`);
}

/** Gives the zone's offset from UTC at an instant, in milliseconds. */
function offsetFinder(timeZone: string): Truncator {
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  const ask = (instant: number) => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+-])(\d\d):(\d\d)(?::(\d\d))?/.exec(format.format(instant)) ?? [];
    return (sign === '-' ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  };
  // `Intl` takes microseconds, so it is asked once for each day on which the offset does not change.
  const byDay = new Map<number, number | null>();
  return (instant) => {
    const day = Math.floor(instant / DAY) | 0;
    let offset = byDay.get(day);
    if (offset === undefined) {
      if (byDay.size > 100_000) byDay.clear();
      offset = ask(day * DAY) === ask((day + 1) * DAY - 1) ? ask(day * DAY) : null;
      byDay.set(day, offset);
    }
    return offset ?? ask(instant);
  };
}

/** A wall-clock time is held as the instant at which UTC's clock shows it. */
function startOfUnit(wall: number, unit: DateUnit): number {
  const date = new Date(wall);
  const month = date.getUTCMonth();
  if (unit === 'week') date.setUTCDate(date.getUTCDate() - ((date.getUTCDay() + 6) % 7));
  if (unit === 'month') date.setUTCDate(1);
  if (unit === 'quarter' || unit === 'year') date.setUTCMonth(unit === 'year' ? 0 : month - (month % 3), 1);
  return date.getTime();
}

function newTruncator(unit: DateUnit, timeZone: string | undefined): Truncator {
  const step = LENGTHS[unit] ?? DAY;
  const offsetAt = timeZone === undefined ? () => 0 : offsetFinder(timeZone);
  const instantOf = (wall: number, offset: number) => {
    // An hour that the clocks repeat is two hours, but a day whose midnight they repeat is one day.
    if (step < DAY && offsetAt(wall - offset) === offset) return wall - offset;
    const [before, after] = [offsetAt(wall - DAY), offsetAt(wall + DAY)];
    const onlyAfter = offsetAt(wall - before) !== before && offsetAt(wall - after) === after;
    return wall - (onlyAfter ? after : before);
  };
  const [steps, offsets, results] = [0, 1, 2].map(() => new Float64Array(REMEMBERED).fill(Number.NaN));
  return (instant) => {
    const offset = offsetAt(instant);
    const count = Math.floor((instant + offset) / step);
    const slot = count & (REMEMBERED - 1);
    if (steps[slot] !== count || offsets[slot] !== offset) {
      results[slot] = instantOf(startOfUnit(count * step, unit), offset);
      steps[slot] = count;
      offsets[slot] = offset;
    }
    return results[slot];
  };
}

const truncators = new Map<string | undefined, Partial<Record<DateUnit, Truncator>>>();

/**
 * How times of a type are rounded down, and the type of the results. A calendar date is the same in every zone. With a
 * `step`, `truncate` gives just the multiple of that at or before a time.
 */
export function truncationOf(
  given: DateType,
  unit: DateUnit,
  timeZone?: string,
): { type: DateType; truncate: Truncator; step: number | undefined } {
  const zone = given.kind === 'date' ? undefined : timeZone;
  let known = truncators.get(zone);
  if (!known) {
    known = {};
    truncators.set(zone, known);
  }
  known[unit] ??= newTruncator(unit, zone);
  const type = given.kind === 'date' ? given : given.zoned || zone !== undefined ? TYPES.instant : WALL_CLOCK;
  return { type, truncate: known[unit], step: zone === undefined ? LENGTHS[unit] : undefined };
}

/** The start of the unit in which a `Date`, ISO 8601 text or a number of milliseconds lies. */
export const truncateDate = onEveryThread(
  { name: 'dateTrunc', pure: true },
  (value: unknown, unit: DateUnit, timeZone?: string): Date | null => {
    if (value === null || value === undefined) return null;
    let [millis, given]: [number, DateType] = [Number.NaN, TYPES.instant];
    if (isDate(value)) [millis, given] = [value.getTime(), typeOfDate(value)];
    else if (typeof value === 'number') millis = new Date(value).getTime();
    else if (typeof value === 'string')
      [millis, given] = [parseIsoDate(value), value.length === 10 ? TYPES.date : given];
    if (Number.isNaN(millis))
      throw new TypeError(
        `dateTrunc needs a Date, ISO 8601 text or milliseconds, but got '${String(value).slice(0, 80)}'`,
      );
    const { type, truncate } = truncationOf(given, unit, timeZone);
    return typedDate(type, truncate(millis));
  },
);
