// Labels each vertex with the least vertex that it is connected to. The file has the columns from,to.
//   millrace run examples/connected-components.ts edges.csv
import { readCsv } from 'millrace';

export default ([edgesFile]: string[]) => {
  const edges = readCsv(edgesFile, { columns: { from: 'number', to: 'number' } }).flatMap(({ from, to }) => [
    { from, to },
    { from: to, to: from },
  ]);
  const alone = edges.map(({ from }) => ({ vertex: from, component: from })).distinct('vertex');

  // Only the vertices that changed in the last round tell their neighbours, so the rounds get cheaper.
  return alone.iterateDelta(alone, { key: 'vertex', max: 10_000 }, (solution, changed) => {
    const delta = changed
      .join(edges, {
        on: { left: 'vertex', right: 'from' },
        with: ({ component }, edge) => ({ vertex: edge.to, component }),
      })
      .groupBy('vertex')
      .minBy('component')
      .join(solution, { on: 'vertex', suffix: '_before' })
      .filter((r) => r.component < r.component_before)
      .select('vertex', 'component');
    return { delta, workset: delta };
  });
};
