// The ten group-by questions of db-benchmark.
import { count, desc, max, mean, median, min, readCsv, stddev, sum } from 'millrace';

const QUESTIONS = {
  1: (table) => table.groupBy('id1').aggregate({ v1: sum('v1') }),
  2: (table) => table.groupBy(['id1', 'id2']).aggregate({ v1: sum('v1') }),
  3: (table) => table.groupBy('id3').aggregate({ v1: sum('v1'), v3: mean('v3') }),
  4: (table) => table.groupBy('id4').aggregate({ v1: mean('v1'), v2: mean('v2'), v3: mean('v3') }),
  5: (table) => table.groupBy('id6').aggregate({ v1: sum('v1'), v2: sum('v2'), v3: sum('v3') }),
  6: (table) => table.groupBy(['id4', 'id5']).aggregate({ median: median('v3'), sd: stddev('v3') }),
  7: (table) =>
    table
      .groupBy('id3')
      .aggregate({ most: max('v1'), least: min('v2') })
      .map(({ id3, most, least }) => ({ id3, range: most - least })),
  8: (table) => table.select('id6', 'v3').groupBy('id6').sortGroup(desc('v3')).first(2),
  9: (table) =>
    table
      .groupBy(['id2', 'id4'])
      .aggregate({
        n: count(),
        x: sum('v1'),
        y: sum('v2'),
        xx: sum((row) => row.v1 * row.v1),
        yy: sum((row) => row.v2 * row.v2),
        xy: sum((row) => row.v1 * row.v2),
      })
      .map(({ id2, id4, n, x, y, xx, yy, xy }) => ({
        id2,
        id4,
        r2: (n * xy - x * y) ** 2 / ((n * xx - x * x) * (n * yy - y * y)),
      })),
  10: (table) => table.groupBy(['id1', 'id2', 'id3', 'id4', 'id5', 'id6']).aggregate({ n: count(), v3: sum('v3') }),
};

export default ([question, file]) => QUESTIONS[question](readCsv(file));
