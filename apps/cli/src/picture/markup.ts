/** SVG or HTML that is safe to put in a page. Only `markup` makes it from text, and that escapes all it is given. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };
/** XML has no way to write most of these, not even as an entity. */
const UNWRITABLE = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === false || content === undefined) return '';
  if (typeof content === 'number') return String(Math.round(content * 100) / 100);
  if (typeof content !== 'string') return content.map(sourceOf).join('');
  return content.replace(/[&<>"']/g, (mark) => ENTITIES[mark]).replace(UNWRITABLE, '\ufffd');
}

/** A template whose values stay text, in elements and in quoted attributes alike. Numbers get two decimals at most. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.map((part, i) => part.replace(/\n\s+/g, '\n') + sourceOf(values[i])).join(''));
}
