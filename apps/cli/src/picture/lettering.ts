// A picture is laid out where no font is at hand, so widths are those of a wide sans-serif face, in ems.

function emsOf(letter: string): number {
  if (letter > '\u2e7f') return 1.1;
  if (/[ijl.,:;'|!()ftr /[\]]/.test(letter)) return 0.36;
  return /[mwMW@%…→]/.test(letter) ? 0.95 : /[A-Z]/.test(letter) ? 0.72 : 0.62;
}

function widthOf(text: string, size: number): number {
  return [...text].reduce((sum, letter) => sum + emsOf(letter) * size, 0);
}

/** As much of `text` as fits `width`. */
export function clip(text: string, size: number, width: number): string {
  if (widthOf(text, size) <= width) return text;
  let kept = '';
  let used = size;
  for (const letter of text) {
    used += emsOf(letter) * size;
    if (used > width) break;
    kept += letter;
  }
  return `${kept}…`;
}

/** Breaks `text` at spaces into at most `most` lines. */
export function wrap(text: string, size: number, width: number, most: number): string[] {
  const lines: string[] = [];
  for (const word of text.slice(0, 500).split(' ')) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length === most || (lines.length > 0 && widthOf(longer, size) <= width)) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines.map((line) => clip(line, size, width));
}
