import { compareStrings } from '@millrace/core';

/** How the values of one physical type are written. None of them is null. */
export interface FlatLayout<T> {
  readonly type: 'BYTE_ARRAY' | 'DOUBLE' | 'INT64';
  /** About how many bytes it takes. */
  sizeOf(value: T): number;
  /** The PLAIN encoding. */
  plain(values: readonly T[]): Uint8Array;
  bounds(values: readonly T[]): { min_value?: string | number | bigint; max_value?: string | number | bigint };
}

/** Each string's length in four bytes, then its UTF-8. */
export const STRINGS: FlatLayout<string> = {
  type: 'BYTE_ARRAY',
  sizeOf: (string) => 4 + string.length,
  plain(strings) {
    const gap = '\0\0\0\0';
    const joined = strings.length > 0 ? gap + strings.join(gap) : '';
    const bytes = Buffer.from(joined);
    const isAscii = bytes.length === joined.length;
    for (let i = 0, at = 0; i < strings.length; i++) {
      const length = isAscii ? strings[i].length : Buffer.byteLength(strings[i]);
      at = bytes.writeUInt32LE(length, at) + length;
    }
    return bytes;
  },
  bounds(strings) {
    let [least, greatest] = [strings[0], strings[0]];
    for (const string of strings) {
      if (compareStrings(string, least) < 0) least = string;
      else if (compareStrings(string, greatest) > 0) greatest = string;
    }
    // A string that was sliced from a batch would keep the whole batch's text alive until the footer is written.
    return structuredClone({ min_value: least, max_value: greatest });
  },
};

export const DOUBLES: FlatLayout<number> = {
  type: 'DOUBLE',
  sizeOf: () => 8,
  plain: (numbers) => new Uint8Array(new Float64Array(numbers).buffer),
  bounds(numbers) {
    let [least, greatest] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
    for (let i = 0; i < numbers.length; i++) {
      least = Math.min(least, numbers[i]);
      greatest = Math.max(greatest, numbers[i]);
    }
    // With a NaN there are no bounds that all readers agree on. The format wants a zero bound to take in both zeros.
    return least <= greatest ? { min_value: least || -0, max_value: greatest || 0 } : {};
  },
};

export const INT64S: FlatLayout<number | bigint> = {
  type: 'INT64',
  sizeOf: () => 8,
  plain(integers) {
    const view = new DataView(new ArrayBuffer(8 * integers.length));
    for (let i = 0; i < integers.length; i++) {
      const integer = integers[i];
      if (typeof integer === 'bigint') view.setBigInt64(8 * i, integer, true);
      else {
        view.setUint32(8 * i, integer >>> 0, true);
        view.setInt32(8 * i + 4, Math.floor(integer / 2 ** 32), true);
      }
    }
    return new Uint8Array(view.buffer);
  },
  bounds(integers) {
    let [least, greatest] = [integers[0], integers[0]];
    for (const integer of integers) {
      if (integer < least) least = integer;
      else if (integer > greatest) greatest = integer;
    }
    return integers.length > 0 ? { min_value: BigInt(least), max_value: BigInt(greatest) } : {};
  },
};
