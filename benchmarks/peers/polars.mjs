// Usage: node polars.mjs PACKAGES QUERY OUTPUT INPUT…
import { createRequire } from 'node:module';

const [packages, name, output, ...inputs] = process.argv.slice(2);
const pl = createRequire(`${packages}/`)('nodejs-polars');
const { col, scanCSV } = pl;
const scanLines = (path) => scanCSV(path, { schema: { text: pl.String }, hasHeader: false, sep: '\t' });

const QUERIES = {
  wordcount: (path) => scanLines(path).select(col('text').str.split(' ')).explode('text').groupBy('text').agg(pl.len()),
  stations: (path) =>
    scanCSV(path)
      .groupBy('station')
      .agg(col('temp').min().alias('coldest'), col('temp').max().alias('warmest'), col('temp').mean()),
  question3: (path) => scanCSV(path).groupBy('id3').agg(col('v1').sum(), col('v3').mean()),
  question10: (path) =>
    scanCSV(path).groupBy(['id1', 'id2', 'id3', 'id4', 'id5', 'id6']).agg(pl.len(), col('v3').sum()),
  sort: (path) => scanLines(path).sort('text'),
  join: (orders, customers) =>
    scanCSV(orders).join(scanCSV(customers), { on: 'customer' }).groupBy('country').agg(col('cents').sum()),
  visits(path) {
    const pauses = col('ts').sort().diff(1, 'ignore').gt(1800).sum();
    return pl.scanJson(path).groupBy('user').agg(pauses.add(1).cast(pl.Int64), col('bytes').sum());
  },
};

QUERIES[name](...inputs)
  .sinkCSV(output, { includeHeader: false, maintainOrder: name === 'sort' })
  .collectSync({ engine: 'streaming' });
