import { type Cell, type Goal, type Measurement, nameOf, rankings } from './suite.ts';

/** In each cell, `auto` takes at most 10% longer than the best fixed choice, or their margins overlap. */
export function autoNearBest(measurements: readonly Measurement[]): Goal[] {
  return rankings(measurements).flatMap(([cell, ranked]) => {
    const auto = ranked.find(({ implementation }) => implementation === 'auto');
    const best = ranked.find((other) => other !== auto);
    if (!auto || !best) return [];
    const ratio = best.rowsPerSecond / auto.rowsPerSecond;
    const overlap = ratio * (1 - auto.marginPercent / 100) <= 1 + best.marginPercent / 100;
    const claim = "auto's time over the best fixed choice's: at most 1.1, or within their margins";
    return [
      {
        claim,
        where: `${cell} (${best.implementation})`,
        ratio,
        verdict: ratio <= 1.1 ? 'met' : overlap ? 'in margins' : 'missed',
      },
    ];
  });
}

/** With `auto`, a cell with the `hard` setting takes at most `limit` times as long as its twin with the `easy` one. */
export function autoScales(measurements: readonly Measurement[], hard: Cell, easy: Cell, limit: number): Goal[] {
  const autos = measurements.filter(({ implementation }) => implementation === 'auto');
  const claim = `auto's time with ${nameOf(hard)} over its time with ${nameOf(easy)}: at most ${limit}`;
  return autos.flatMap(({ cell, rowsPerSecond }) => {
    const twin = autos.find((other) => nameOf(other.cell) === nameOf({ ...cell, ...easy }));
    if (!twin || nameOf(cell) !== nameOf({ ...cell, ...hard })) return [];
    const ratio = twin.rowsPerSecond / rowsPerSecond;
    return [{ claim, where: nameOf(cell), ratio, verdict: ratio <= limit ? 'met' : 'missed' }];
  });
}
