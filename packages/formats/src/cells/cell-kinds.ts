// What a cell that is no plain number looks like.
import { MARKER } from '@millrace/core';

/** A bit for each kind of cell, so that a column is described by all the kinds that it has. */
export const CELL = {
  integer: 1,
  fraction: 2,
  /** An integer that a number would round. */
  longInteger: 4,
  /** A marker for a missing number, such as `NA`. */
  marker: 8,
  /** A number with a currency, a percent sign or other marks. */
  amount: 16,
  /** Digits in groups, which may be a number or a telephone's. */
  spaced: 32,
  boolean: 64,
  day: 128,
  time: 256,
  /** A time with `Z` or an offset. */
  instant: 512,
  code: 1024,
} as const;

const LONG_INTEGER = /^-?[1-9]\d{15,37}$/;
const GROUPED = String.raw`[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+(?:\.\d+)?|(?:\.\d{3})+(?:,\d+)?|(?:['’]\d{3})+(?:[.,]\d+)?)`;
const SPACED = String.raw`[1-9]\d{0,2}(?:[ \u00a0\u202f]\d{3})+(?:[.,]\d+)?`;
const FRACTION = String.raw`\d*[.,]\d+`;
const DIGITS = `(?:${GROUPED}|${SPACED}|${FRACTION}|\\d+)`;
const WITH_UNIT = String.raw`[A-Z]{0,2}\p{Sc}\s?-?${DIGITS}|${DIGITS}\s?[\p{Sc}%]`;
const AMOUNT = new RegExp(
  String.raw`^(?:[+−-]?(?:${GROUPED}|(?!0\d)${FRACTION}|${WITH_UNIT})|−\d+|\((?:${DIGITS}|${WITH_UNIT})\))$`,
  'u',
);
const ONLY_SPACED = new RegExp(`^-?${SPACED}$`);

/** The kind of a cell that is neither a plain number nor a date. */
export function kindOfText(text: string): number {
  if (LONG_INTEGER.test(text)) return CELL.longInteger;
  if (MARKER.test(text)) return CELL.marker;
  if (/^(true|false)$/i.test(text)) return CELL.boolean;
  // No amount is longer, and the patterns need not be tried on a long text.
  if (text.length > 64) return CELL.code;
  // Full-width digits, or padding with a space that does not break.
  const usual = text.normalize('NFKC').trim();
  if (usual !== text && /^-?(0|[1-9][\d,]*)(\.\d+)?$/.test(usual) && !/\p{No}/u.test(text)) return CELL.amount;
  return AMOUNT.test(text) ? CELL.amount : ONLY_SPACED.test(text) ? CELL.spaced : CELL.code;
}
