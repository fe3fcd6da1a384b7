import { type Content, markup } from '../picture/markup.ts';

/** Keeps one long name or cell from swelling the page. */
export function brief(text: string, most = 400): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

/** Prose in which what is between backticks is code. */
export function prose(text: string): Content {
  return brief(text, 2000)
    .split(/`([^`]+)`/)
    .map((part, i) => (i % 2 === 0 ? part : markup`<code>${part}</code>`));
}

/** The first `most` of `items`, and a line that says how many there are besides. */
export function firstOf<T>(items: readonly T[], most: number): { shown: T[]; rest: Content } {
  const more = items.length - most;
  const rest = more > 0 && markup`<p class="soft">${more} more are in the JSON form of the report.</p>`;
  return { shown: items.slice(0, most), rest };
}
