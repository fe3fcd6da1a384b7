/** How a column writes its numbers. */
export interface NumberStyle {
  readonly decimal: '.' | ',';
  readonly thousands?: string;
  /**
   * How strictly cells are parsed. In a `declared` column, `007` is 7. An inferred column takes only cells that lose
   * nothing as numbers, and `1e3` only among `fractions`, since among `integers` it may be an id.
   */
  readonly among: 'declared' | 'fractions' | 'integers';
}

const NUMBER = /^([+-]?)(\d*)(\.\d*)?(e[+-]?\d+)?$/i;
const NOT_FINITE = /^(NaN|[+-]?Infinity)$/;

/** The text with a decimal point and no group marks, or undefined if a mark is out of place. */
export function plainNumber(text: string, { decimal, thousands }: Omit<NumberStyle, 'among'>): string | undefined {
  let plain = text;
  // Spreadsheets group with a space that does not break.
  if (thousands === ' ') plain = plain.replace(/[\u00a0\u202f]/g, ' ');
  if (thousands !== undefined && plain.includes(thousands)) {
    const [first, ...groups] = plain.split(thousands);
    const last = groups.pop() as string;
    // Groups of two are India's.
    if (
      !/^[+-]?[1-9]\d{0,2}$/.test(first) ||
      !groups.every((group) => /^\d{2,3}$/.test(group)) ||
      !/^\d{3}(\D|$)/.test(last)
    )
      return undefined;
    plain = plain.replaceAll(thousands, '');
  }
  if (decimal === '.') return plain;
  return plain.includes('.') ? undefined : plain.replace(',', '.');
}

/** A sign and a currency sign in either order before the digits, or the currency after them. */
const AMOUNT = /^([+\u2212-]?)(?:([A-Z]{0,2}\p{Sc})\s?([+\u2212-]?))?([\d.,].*?)(?:\s?(\p{Sc}))?$/u;

/** As `plainNumber`, for money: `-$1,249.50`, `19,99 €`, or `(19.99)`, which is how accountants write a negative. */
export function plainAmount(text: string, style: Omit<NumberStyle, 'among'>): string | undefined {
  const inParentheses = /^\((.*)\)$|^(\p{Sc}\s*)\((.*)\)$/u.exec(text);
  const bare = inParentheses ? (inParentheses[1] ?? inParentheses[2] + inParentheses[3]) : text;
  const [, sign, before, secondSign = '', digits, after] = AMOUNT.exec(bare.replace(/(?<=\p{Sc})\s+/u, '')) ?? [];
  if (digits === undefined || (before && after) || (sign + secondSign).length > (inParentheses ? 0 : 1))
    return undefined;
  // Beside the decimal mark, the other one can only group digits.
  const other = style.decimal === '.' ? ',' : '.';
  const thousands = style.thousands ?? (digits.includes(style.decimal) ? other : undefined);
  const plain = plainNumber(digits, { ...style, thousands });
  return plain && (inParentheses || /[\u2212-]/.test(sign + secondSign) ? `-${plain}` : plain);
}

/** The cells that the kernel leaves. An integer is never rounded. */
export function readNumber(text: string, style: NumberStyle): number | undefined {
  const declared = style.among === 'declared';
  if (declared && NOT_FINITE.test(text)) return Number(text);
  const plain = plainNumber(text, style);
  const [, sign, whole, fraction = '', exponent] = NUMBER.exec(plain ?? '') ?? [];
  if (whole === undefined || (whole === '' && fraction.length < 2)) return undefined;
  const value = Number(plain);
  if (!Number.isFinite(value)) return undefined;
  const unsafe = exponent === undefined && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (declared) {
    const rounded =
      unsafe && fraction === '' && BigInt(whole) !== BigInt(Math.abs(value)) && String(Math.abs(value)) !== whole;
    return rounded ? undefined : value;
  }
  const bareExponent = fraction === '' && /^e\d/i.test(exponent ?? '');
  if (unsafe || sign === '+' || /^0\d/.test(whole) || fraction === '.') return undefined;
  return bareExponent && style.among === 'integers' ? undefined : value;
}

/** `1,234` is a little over one in Oslo, and over a thousand in London. */
export function couldBeGrouped(text: string): boolean {
  return /^-?[1-9]\d{0,2}[.,]\d{3}$/.test(text);
}

/** `02134` and `+4712` are no plain numbers, but nothing is wrong with them. */
export function isDigits(text: string): boolean {
  return /^[+-]?\d+$/.test(text);
}

/** Any country's way to write an amount, which is enough to tell data from a header. */
export function looksNumeric(text: string): boolean {
  return /^[+-]?[.,]?\d[\d.,]*(e[+-]?\d+)?$/i.test(text);
}

/** How many digits follow the mark in a number's text. It is infinite unless that is a plain decimal. */
export function placesOf(text: string, decimal: string): number {
  if (/[a-z]/i.test(text)) return Number.POSITIVE_INFINITY;
  return text.includes(decimal) ? text.length - text.indexOf(decimal) - 1 : 0;
}
