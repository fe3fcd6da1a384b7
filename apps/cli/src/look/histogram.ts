const BARS = ' ▁▂▃▄▅▆▇█';
const BINS = 10;

/** A number or a time as a number, and anything else as NaN. */
export function measureOf(value: unknown): number {
  return typeof value === 'number' || typeof value === 'bigint' || value instanceof Date ? Number(value) : Number.NaN;
}

/** Numbers and times in equal steps between two measures. Other values by how often the commonest occur. */
function heights(values: readonly unknown[], from: number, to: number): number[] {
  if (Number.isFinite(to - from) && to > from) {
    const bins = new Array<number>(BINS).fill(0);
    for (const value of values) bins[Math.min(BINS - 1, Math.floor(((Number(value) - from) / (to - from)) * BINS))]++;
    return bins;
  }
  const counts = new Map<unknown, number>();
  for (const value of values.filter((each) => typeof each !== 'object'))
    counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts.values()].sort((a, b) => b - a).slice(0, BINS);
}

/** A line of bars, such as `▁▃█▅▂`. */
export function drawHistogram(values: readonly unknown[], least: number, most: number): string {
  const bins = heights(values, least, most);
  const tallest = Math.max(1, ...bins);
  return bins.map((count) => BARS[Math.ceil((count / tallest) * (BARS.length - 1))]).join('');
}
