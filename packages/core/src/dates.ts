import { TYPES, type TypeOf } from './data-type.ts';
import { onEveryThread } from './engine-functions.ts';

/** The types that a function sees as a `Date`. */
export type DateType = TypeOf<'date' | 'timestamp'>;

/** How many nanoseconds one of the days or ticks that a column counts is. */
export function nanosPerTick(type: DateType): number {
  return type.kind === 'date' ? 86_400e9 : { s: 1e9, ms: 1e6, us: 1e3, ns: 1 }[type.unit];
}

/** Its constructor gives the object that it is given, so a subclass puts its private fields on that object. */
class Carrier {
  constructor(date: Date) {
    // biome-ignore lint/correctness/noConstructorReturn: this is how private fields are added to an existing object
    return date;
  }
}

/**
 * Keeps a `Date`'s column type and nanoseconds in private fields, which functions cannot see. They are ignored once the
 * `Date` is changed.
 */
class Origin extends Carrier {
  readonly #type: DateType;
  readonly #millis: number;
  readonly #nanos: number;

  constructor(date: Date, type: DateType, millis: number, nanos: number) {
    super(date);
    this.#type = type;
    this.#millis = millis;
    this.#nanos = nanos;
  }

  static typeOf(date: Date): DateType {
    return #type in date && date.#millis === date.getTime() ? date.#type : TYPES.instant;
  }

  static nanosOf(date: Date): number {
    return #type in date && date.#millis === date.getTime() ? date.#nanos : 0;
  }
}

/** An ordinary `Date` that remembers its type and the nanoseconds after its millisecond, until somebody changes it. */
export function typedDate(type: DateType, millis: number, nanos = 0): Date {
  const date = new Date(millis);
  if (type.kind === 'date' || type.unit !== 'ms' || !type.zoned) new Origin(date, type, millis, nanos);
  return date;
}

/** The type of the column that a `Date` came from, or else that of any `Date`. */
export const typeOfDate: (date: Date) => DateType = Origin.typeOf;

/** The nanoseconds after a `Date`'s millisecond, if it came from a column that has them. */
export const nanosOfDate: (date: Date) => number = Origin.nanosOf;

/** A copy with the same type and nanoseconds, which `new Date` and `structuredClone` would lose. */
export const copyDate = onEveryThread({ name: 'copyDate', pure: true }, (date: Date) =>
  typedDate(typeOfDate(date), date.getTime(), nanosOfDate(date)),
);

/** The `Date` for a number of days or ticks since 1970. */
export function dateOfTicks(type: DateType, ticks: number | bigint): Date {
  const tick = nanosPerTick(type);
  if (tick >= 1e6) return typedDate(type, Number(ticks) * (tick / 1e6));
  const perMilli = 1e6 / tick;
  const signedRest = typeof ticks === 'number' ? ticks % perMilli : Number(ticks % BigInt(perMilli));
  const truncated = typeof ticks === 'number' ? (ticks - signedRest) / perMilli : Number(ticks / BigInt(perMilli));
  return signedRest < 0
    ? typedDate(type, truncated - 1, (signedRest + perMilli) * tick)
    : typedDate(type, truncated, signedRest * tick);
}

/** The days or ticks since 1970 of a valid `Date`, in its own type. */
export function ticksOfDate(date: Date): number | bigint {
  const tick = nanosPerTick(typeOfDate(date));
  if (tick >= 1e6) return date.getTime() / (tick / 1e6);
  const [perMilli, rest] = [1e6 / tick, nanosOfDate(date) / tick];
  const whole = date.getTime() * perMilli;
  if (Math.abs(whole) < 2 ** 53 - perMilli) return whole + rest;
  return BigInt(date.getTime()) * BigInt(perMilli) + BigInt(rest);
}

/** ISO 8601 with every digit, and with a time and a zone only if its type has them. Null for an invalid date. */
export function dateText(date: Date): string | null {
  if (Number.isNaN(date.getTime())) return null;
  const [type, nanos, iso] = [typeOfDate(date), nanosOfDate(date), date.toISOString()];
  if (type.kind === 'date') return iso.slice(0, iso.indexOf('T'));
  const finer = nanos === 0 ? '' : String(nanos).padStart(6, '0').replace(/000$/, '');
  return `${iso.slice(0, -1)}${finer}${type.zoned ? 'Z' : ''}`;
}
