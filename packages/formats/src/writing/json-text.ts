import type { Value } from '@millrace/core';

/** As `JSON.stringify`, but a bigint keeps every digit, a Set is an array, a Map its entries, and bytes are base64. */
export function jsonText(value: Value | undefined): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null || value instanceof Date) return JSON.stringify(value ?? null);
  if (value instanceof Uint8Array) return `"${Buffer.from(value).toString('base64')}"`;
  if (Array.isArray(value) || value instanceof Set || value instanceof Map)
    return `[${[...value].map(jsonText).join(',')}]`;
  let members = '';
  for (const field of Object.keys(value)) members += `,${JSON.stringify(field)}:${jsonText(value[field])}`;
  return `{${members.slice(1)}}`;
}

/** A value as a cell or a line: nested values are JSON, and dates ISO 8601. */
export function plainText(value: Value): string {
  if (value instanceof Date) return value.toJSON() ?? 'Invalid Date';
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  return typeof value === 'object' ? jsonText(value) : String(value);
}
