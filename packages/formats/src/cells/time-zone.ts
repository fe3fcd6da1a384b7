import { rule } from '../options.ts';

const DAY = 86_400_000;
const MOST_MILLIS = 8.64e15;
const MOST_KEPT_DAYS = 100_000;

/** A day in UTC, in which a zone's clocks change at most once. */
interface Day {
  readonly before: number;
  readonly after: number;
  /** The first instant that has the offset `after`. */
  readonly change: number;
}

/** One of IANA's time zones. Asking `Intl` takes microseconds, so it is asked about each day once. */
export class TimeZone {
  readonly #format: Intl.DateTimeFormat;
  readonly #days = new Map<number, Day>();

  constructor(name: string) {
    this.#format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
  }

  /** How many milliseconds its clocks are ahead of UTC at an instant. */
  offsetAt(millis: number): number {
    const number = Math.floor(millis / DAY);
    const { before, after, change } = this.#days.get(number) ?? this.#learn(number);
    return millis < change ? before : after;
  }

  /**
   * The instant at which the zone's clocks show a time. A repeated time is the later one, and a skipped one moves
   * forward.
   */
  instantOf(shown: number): number {
    const [before, after] = [this.offsetAt(shown - DAY), this.offsetAt(shown + DAY)];
    return shown - (before === after || this.offsetAt(shown - after) === after ? after : before);
  }

  #ask(millis: number): number {
    const text = this.#format.format(Math.max(-MOST_MILLIS, Math.min(MOST_MILLIS, millis)));
    const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT(?:(.)(\d+):(\d+)(?::(\d+))?)?$/.exec(text) ?? [];
    return (sign === '+' ? 1000 : -1000) * ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) + 0;
  }

  #learn(number: number): Day {
    let [low, change] = [number * DAY, (number + 1) * DAY];
    const [before, after] = [this.#ask(low), this.#ask(change)];
    while (before !== after && change - low > 1) {
      const middle = Math.floor((low + change) / 2);
      if (this.#ask(middle) === before) low = middle;
      else change = middle;
    }
    if (this.#days.size >= MOST_KEPT_DAYS) this.#days.clear();
    this.#days.set(number, { before, after, change });
    return { before, after, change };
  }
}

export const TIME_ZONE = rule<string>("the name of a time zone, such as 'Europe/Oslo'", (value) => {
  try {
    return typeof value === 'string' && Boolean(new TimeZone(value));
  } catch {
    return false;
  }
});
