import { MillraceError } from './errors.ts';

/** 1,024 bytes. */
export const KiB = 2 ** 10;
/** 1,024 KiB. */
export const MiB = 2 ** 20;
/** 1,024 MiB. */
export const GiB = 2 ** 30;

/** Reads a size such as `512MiB` or `2GB`. A bare `K`, `M`, `G` or `T` is binary, as in GNU sort and Spark. */
export function parseSize(size: string | number, option: string): number {
  const [, amount, prefix = '', unit = ''] =
    /^(\d+(?:\.\d+)?)\s*(?:([kmgt])(ib|b)?|b)?$/i.exec(String(size).trim()) ?? [];
  if (amount === undefined) {
    throw new MillraceError('BAD_OPTION', `${option} is '${size}', which is not a size. Write it like 512MiB or 2GiB.`);
  }
  const power = prefix === '' ? 0 : 'kmgt'.indexOf(prefix.toLowerCase()) + 1;
  return Math.floor(Number(amount) * (unit.toLowerCase() === 'b' ? 1000 : 1024) ** power);
}

/** A number of bytes for people, such as `1.5 MiB`. */
export function formatSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const amount = bytes / 1024 ** power;
  return `${Number(amount.toFixed(amount < 100 ? 1 : 0))} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}
