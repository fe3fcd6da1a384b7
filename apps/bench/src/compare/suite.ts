import type { Plugin, Soon } from '@millrace/core';
import type { Footprint } from '@millrace/testkit/measuring';

/** One setting in which all implementations are compared, such as `{ keys: 'zipf', partitions: 200 }`. */
export type Cell = Readonly<Record<string, string | number>>;

export interface Setup {
  readonly rows: number;
  /** For inputs. The processes of one comparison share it. */
  readonly folder: string;
  /** The plug-in modules' paths, and what they export between them. */
  readonly pluginPaths: readonly string[];
  readonly plugin: Plugin;
}

/** What a run came to. */
export interface Findings {
  /** Sums up the result. It must be the same for every implementation. */
  readonly digest: string;
  /** The largest partition over the mean one. */
  readonly balance?: number;
}

/** One implementation in one cell, with its input ready. */
export interface Trial {
  /** Runs once, untimed, and looks at the whole result. It also warms the code up. */
  check(): Soon<Findings>;
  run(): Soon<unknown>;
}

export interface Measurement extends Findings, Partial<Footprint> {
  readonly implementation: string;
  readonly cell: Cell;
  readonly rowsPerSecond: number;
  /** Half of the 95% confidence interval, as a percentage of the mean time. */
  readonly marginPercent: number;
  readonly runs: number;
}

/** A ratio of two times that should stay within a limit. */
export interface Goal {
  readonly claim: string;
  readonly where: string;
  readonly ratio: number;
  /** `in margins` is over the limit, but by less than the measurements can tell apart. */
  readonly verdict: 'met' | 'in margins' | 'missed';
}

export interface Suite<In extends Cell = Cell> {
  /** The default size. */
  readonly rows: number;
  readonly cells: readonly In[];
  /** An axis along which a goal compares cells. Their trials must be able to exist side by side. */
  readonly comparedAlong?: string;
  implementations(plugin: Plugin, pluginPaths: readonly string[]): string[];
  trial(implementation: string, cell: In, setup: Setup): Soon<Trial>;
  goals?(measurements: readonly Measurement[]): Goal[];
}

/** Every combination of the values on some axes. The first axis changes slowest. */
export function grid<const Axes extends Record<string, readonly (string | number)[]>>(axes: Axes) {
  const cells = Object.entries(axes).reduce<Cell[]>(
    (some, [axis, values]) => some.flatMap((cell) => values.map((value) => ({ ...cell, [axis]: value }))),
    [{}],
  );
  return cells as { readonly [Axis in keyof Axes]: Axes[Axis][number] }[];
}

export function nameOf(cell: Cell): string {
  return Object.entries(cell)
    .map(([axis, value]) => (typeof value === 'number' ? `${value} ${axis}` : value))
    .join(', ');
}

/** The names of the cells, in groups that are measured together because they are compared with each other. */
export function heatsOf({ cells, comparedAlong = '' }: Pick<Suite, 'cells' | 'comparedAlong'>): string[][] {
  const heatOf = (cell: Cell) => nameOf({ ...cell, [comparedAlong]: '' });
  return [...new Set(cells.map(heatOf))].map((heat) => cells.filter((cell) => heatOf(cell) === heat).map(nameOf));
}

/** The measurements of each cell, fastest first. */
export function rankings(measurements: readonly Measurement[]): [cell: string, ranked: Measurement[]][] {
  return [...new Set(measurements.map(({ cell }) => nameOf(cell)))].map((name) => [
    name,
    measurements.filter(({ cell }) => nameOf(cell) === name).sort((a, b) => b.rowsPerSecond - a.rowsPerSecond),
  ]);
}
