import { compareBytes } from './bytes';

/**
 * The text before the n-th value of the last record, such as `,"name":`. If it repeats, it needs no parsing or lookup.
 */
@unmanaged
export class Lead {
  text: usize;
  length: usize;
  column: i32;
}

export const MOST_LEADS = 63;
export const LEADS = memory.data((MOST_LEADS + 1) * 12);

export function repeats(lead: Lead, at: usize): bool {
  const same = <usize>ctz(~i8x16.bitmask(i8x16.eq(v128.load(at), v128.load(lead.text))));
  if (lead.length - 1 < same) return true;
  return same === 16 && lead.length !== 0 && compareBytes(at, <i32>lead.length, lead.text, <i32>lead.length) === 0;
}
