// Lists each triangle of an undirected graph once, as a < b < c. The file has the columns from,to.
//   millrace run examples/triangles.ts edges.csv
import { readCsv } from 'millrace';

export default ([edgesFile]: string[]) => {
  const edges = readCsv(edgesFile, { columns: { from: 'number', to: 'number' } })
    .filter(({ from, to }) => from !== to)
    .map(({ from, to }) => ({ low: Math.min(from, to), high: Math.max(from, to) }))
    .distinct();

  return (
    edges
      .groupBy('low')
      .sortGroup('high')
      // Every two edges of a vertex are two sides of a triangle...
      .reduceGroup(function* (group, a) {
        const earlier: number[] = [];
        for (const { high: c } of group) {
          for (const b of earlier) yield { a, b, c };
          earlier.push(c);
        }
      })
      // ...if the third side is there too.
      .join(edges, { on: { left: ['b', 'c'], right: ['low', 'high'] }, type: 'semi' })
  );
};
