import { badOption } from '../options.ts';

const ISO_8601 =
  /^(?<year>\d{4}|[+-]\d{6})-(?<month>\d\d)-(?<day>\d\d)(?:[T ](?<hour>\d\d):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)? ?(?<zone>Z|[+-]\d\d(?::?\d\d)?)?)?$/i;
const MONTHS = 'january february march april may june july august september october november december'.split(' ');

/** Each part as Day.js, Java and strftime spell it. */
const TOKENS: readonly (readonly [spelling: string, pattern: string])[] = [
  ['YYYY|yyyy|%Y', '(?<year>\\d{4})'],
  ['YY|yy|%y', '(?<shortYear>\\d\\d)'],
  ['MMMM?|%[bB]', '(?<monthName>[a-z]{3,9})'],
  ['MM?|%m', '(?<month>\\d\\d?)'],
  ['DD?|dd?|%d', '(?<day>\\d\\d?)'],
  ['HH?|hh?|%[HI]', '(?<hour>\\d\\d?)'],
  ['mm|%M', '(?<minute>\\d\\d)'],
  ['ss|%S', '(?<second>\\d\\d)'],
  ['S+|%f', '(?<fraction>\\d+)'],
  ['A|a|%p', '(?<half>[ap])m'],
  ['ZZ?|X+|%z', '(?<zone>Z|[+-]\\d\\d(?::?\\d\\d)?)'],
];

function patternOf(format: string): RegExp {
  const used = new Set<number>();
  const pieces = new RegExp(`${TOKENS.map(([spelling]) => `(${spelling})`).join('|')}|[^]`, 'g');
  const refuse = () =>
    badOption('dateFormat', format, "a year, a month and a day, and perhaps a time, such as 'DD/MM/YYYY HH:mm'");
  let pattern = '';
  for (const [piece, ...groups] of format.matchAll(pieces)) {
    const token = groups.findIndex((group) => group !== undefined);
    if (token >= 0 && used.has(token)) throw refuse();
    used.add(token);
    pattern += token >= 0 ? TOKENS[token][1] : piece.replace(/[\\^$.*+?()[\]{}|/]/, '\\$&');
  }
  if (!/year/i.test(pattern) || !/<month/.test(pattern) || !/<day>/.test(pattern)) throw refuse();
  return new RegExp(`^${pattern}$`, 'i');
}

function dateOf(parts: Record<string, string | undefined>): Date | undefined {
  const { shortYear, monthName, half, zone = 'Z', fraction = '' } = parts;
  // POSIX's rule for two digits.
  const year = shortYear ? Number(shortYear) + (Number(shortYear) < 69 ? 2000 : 1900) : Number(parts.year);
  const month = monthName
    ? MONTHS.findIndex((name) => name.startsWith(monthName.toLowerCase()))
    : Number(parts.month) - 1;
  const [day, written, minute, second] = [parts.day, parts.hour, parts.minute, parts.second].map((part) =>
    Number(part ?? 0),
  );
  const hour = half ? (written % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : written;
  const [zoneHours, zoneMinutes] = [Number(zone.slice(1, 3)), Number(zone.slice(3).replace(':', ''))];
  const date = new Date(0);
  date.setUTCFullYear(year, month, day);
  if (date.getUTCMonth() !== month || date.getUTCDate() !== day) return undefined;
  if (written > (half ? 12 : 23) || minute > 59 || second > 59 || zoneHours > 23 || zoneMinutes > 59) return undefined;
  const offset = (zoneHours * 60 + zoneMinutes) * (zone[0] === '-' ? -1 : 1);
  date.setUTCHours(hour, minute - offset, second, Number(fraction.padEnd(3, '0').slice(0, 3)));
  return Number.isNaN(date.getTime()) ? undefined : date;
}

/** Reads ISO 8601, or `format` if there is one. A time with no offset is UTC, and 30 February is no date. */
export function dateReader(format: string | undefined): (text: string) => Date | undefined {
  const pattern = format === undefined ? ISO_8601 : patternOf(format);
  return (text) => {
    const parts = pattern.exec(text)?.groups;
    return parts && dateOf(parts);
  };
}
