// Formats numbers for people, without the locale: loading ICU's data takes longer than a small job does.

const digits = (amount: number) => String(Number(amount.toFixed(amount < 100 ? 1 : 0)));

/** `1,234,567`. */
export function exact(count: number): string {
  return String(count).replace(/(?<!\.\d*)\B(?=(\d{3})+(?!\d))/g, ',');
}

/** `9,999`, `12.3k`, `1.2M`. */
export function rounded(count: number): string {
  if (count < 9999.5) return exact(Math.round(count));
  const power = Math.min(4, Math.floor(Math.log10(count * 1.0005) / 3));
  return `${digits(count / 1000 ** power)}${'kMBT'[power - 1]}`;
}

/** `1 task`, `1,200 tasks`. */
export function counted(count: number, noun: string, format = exact): string {
  return `${format(count)} ${count === 1 ? noun : `${noun.replace(/y$/, 'ie')}s`}`;
}

/** `0.4 ms`, `870 ms`, `12.3 s`, `4 min 5 s`, `2 h 10 min`. */
export function duration(ms: number): string {
  if (ms < 999.5) return `${ms < 10 ? digits(ms) : Math.round(ms)} ms`;
  if (ms < 59_950) return `${digits(ms / 1000)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

export function percent(fraction: number): string {
  return `${Math.round(fraction * 100)}%`;
}

/** The most rows in a table on the terminal. Its job stops at one more, so the result's size is then unknown. */
export const TABLE_ROWS = 100;

/** Such as `1,200 rows to counts.csv`. */
export function describeOutputs(outputs: readonly { path: string | null; rows: number }[]): string {
  const described = outputs.map(({ path, rows }) => {
    if (path === null) return rows > TABLE_ROWS ? `the first ${TABLE_ROWS} rows` : counted(rows, 'row');
    return `${counted(rows, 'row')} to ${path === '-' ? 'standard output' : path}`;
  });
  return described.join(', ');
}
