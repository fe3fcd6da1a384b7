// How errors and notes show options, files and users' text.

/** A value as it is written in code. */
export function literal(value: unknown): string {
  if (typeof value === 'string')
    return `'${JSON.stringify(value).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  const entries = Object.entries(value).map(
    ([key, item]) => `${/^\w+$/.test(key) ? key : literal(key)}: ${literal(item)}`,
  );
  return `{ ${entries.join(', ')} }`;
}

/** How a message names an option: in backticks, as it is written in code. The command line turns these into flags. */
export function option(name: string, value?: unknown): string {
  return value === undefined ? `\`${name}\`` : `\`${name}: ${literal(value)}\``;
}

/** How a message names a file. */
export function fileName(path: string): string {
  return path === '-' ? 'standard input' : path;
}

/** A user's text in a message: on one line, and at most `most` characters of it. */
export function excerpt(text: string, most = 200): string {
  const cut = text.length > most ? `${text.slice(0, most - 1).replace(/\p{Surrogate}$/u, '')}…` : text;
  return cut.replace(/\p{Cc}/gu, (control) => JSON.stringify(control).slice(1, -1));
}
