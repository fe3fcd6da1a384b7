// Ranks pages by the links between them, until no rank moves by more than 0.0001. The file has the columns from,to.
// A page with no links of its own passes its rank to nobody.
//   millrace run examples/pagerank.ts links.csv 100
import { count, readCsv, sum } from 'millrace';

const DAMPING = 0.85;

export default ([linksFile, rounds = '100']: string[]) => {
  const links = readCsv(linksFile, { columns: { from: 'string', to: 'string' } });
  const pages = links.flatMap((link) => [{ page: link.from }, { page: link.to }]).distinct();
  const evenly = pages.cross(pages.aggregate({ n: count() }), { with: ({ page }, { n }) => ({ page, rank: 1 / n }) });

  // These two do not change from round to round, so they are computed once.
  const shares = links.join(links.groupBy('from').count(), { on: 'from' });
  const jumps = evenly.derive({ rank: (r) => r.rank * (1 - DAMPING) });

  return evenly.iterate(
    {
      max: Number(rounds),
      until: (previous, next) =>
        previous.join(next, { on: 'page' }).filter((r) => Math.abs(r.rank - r.rank_right) > 0.0001),
    },
    (ranks) =>
      ranks
        .join(shares, {
          on: { left: 'page', right: 'from' },
          with: ({ rank }, link) => ({ page: link.to, rank: (DAMPING * rank) / link.count }),
        })
        .union(jumps)
        .groupBy('page')
        .aggregate({ rank: sum('rank') })
        .derive({ rank: (r) => r.rank ?? 0 }),
  );
};
