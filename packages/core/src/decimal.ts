/** An integer as a function sees it: a number if that is exact and safe, and otherwise a bigint. */
export function integerValue(value: bigint): number | bigint {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : value;
}

/** `unscaled / 10 ** scale`, exactly. The engine holds these between columns, and never gives one to a function. */
export class Decimal {
  readonly unscaled: bigint;
  readonly scale: number;

  constructor(unscaled: bigint, scale: number) {
    this.unscaled = unscaled;
    this.scale = scale;
  }

  /** Reads a number as JSON or JavaScript spells it. */
  static parse(text: string): Decimal {
    const [digits, exponent = '0'] = text.toLowerCase().split('e');
    const [whole, fraction = ''] = digits.split('.');
    const scale = fraction.length - Number(exponent);
    return new Decimal(BigInt(whole + fraction) * 10n ** BigInt(Math.max(0, -scale)), Math.max(0, scale));
  }

  /** A finite number stands for the decimal that it prints as, so 0.1 is one tenth. A whole one stands for itself. */
  static of(value: number | bigint | Decimal): Decimal {
    if (value instanceof Decimal) return value;
    return typeof value === 'bigint' || Number.isInteger(value)
      ? new Decimal(BigInt(value), 0)
      : Decimal.parse(String(value));
  }

  /** The same value in units of `10 ** -scale`, for a scale that is no smaller than its own. */
  unscaledAt(scale: number): bigint {
    return this.unscaled * 10n ** BigInt(scale - this.scale);
  }

  compare(other: Decimal): number {
    const scale = Math.max(this.scale, other.scale);
    return Math.sign(Number(this.unscaledAt(scale) - other.unscaledAt(scale)));
  }

  /** What a function sees of it. */
  toValue(): number | bigint {
    return this.scale === 0 ? integerValue(this.unscaled) : this.valueOf();
  }

  /** The nearest number. */
  valueOf(): number {
    return Number(`${this.unscaled}e-${this.scale}`);
  }

  /** With every place of its scale, as in `19.90`. */
  toString(): string {
    const { unscaled, scale } = this;
    if (scale === 0) return String(unscaled);
    const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
    return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  }
}
