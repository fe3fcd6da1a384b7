import { fewerStations, hundredColumns, hundredColumnsAsParquet, tenRows } from '../inputs/readings.mjs';
import { customers, fewerSales, sales } from '../inputs/tables.mjs';
import { gigabyteOfLines } from '../inputs/text.mjs';
import { bareNode, csv, duckdb, fileCommand, job, mapReduce, throughGnuSort } from './contenders.mjs';
import { CUSTOMERS, SALES } from './grouping.mjs';
import { sortSalesInDuckdb } from './sorting.mjs';

const GROUP = 'group --by station --agg coldest=min(temp) --agg warmest=max(temp) --agg mean=mean(temp)';
const group = fileCommand(GROUP);
const sort = fileCommand('sort --by city,id:desc');

export const commands = [
  {
    name: 'cli-sort',
    about: 'millrace sort on 500 MB of CSV',
    goal: 1,
    inputs: [sales],
    ordered: true,
    contenders: [sort, sortSalesInDuckdb],
  },
  {
    name: 'cli-distinct',
    about: 'millrace distinct on the same; only millrace keeps input order',
    goal: 1,
    inputs: [sales],
    contenders: [fileCommand('distinct'), duckdb((path) => `SELECT DISTINCT * FROM ${csv(path, SALES)}`)],
  },
  {
    name: 'cli-join',
    about: 'millrace join on the same, writing every row',
    goal: 1,
    inputs: [sales, customers],
    contenders: [
      fileCommand('join --on customer'),
      duckdb((left, right) => `FROM ${csv(left, SALES)} l JOIN ${csv(right, CUSTOMERS)} r USING (customer)`),
    ],
  },
  {
    name: 'cli-convert',
    about: 'millrace convert on the same, to JSON Lines',
    goal: 1,
    inputs: [sales],
    ordered: true,
    extension: 'jsonl',
    contenders: [fileCommand('convert'), duckdb((path) => `FROM ${csv(path, SALES)}`)],
  },
  {
    name: 'cli-group-overhead',
    about: 'millrace group against the same job as a module',
    goal: 1.1,
    inputs: [fewerStations],
    inexact: [3],
    contenders: [group, job('stations', { name: 'job module' })],
  },
  {
    name: 'cli-sort-overhead',
    about: 'millrace sort against the same job as a module',
    goal: 1.1,
    inputs: [fewerSales],
    ordered: true,
    contenders: [sort, job('sort-sales', { name: 'job module' })],
  },
  {
    name: 'cli-parquet',
    about: 'millrace group on two of 100 columns: Parquet against the same table as CSV',
    goal: 1,
    inputs: [hundredColumnsAsParquet, hundredColumns],
    inexact: [3],
    contenders: [fileCommand(GROUP, { input: 0 }), fileCommand(GROUP, { name: 'from CSV', input: 1 })],
  },
  {
    name: 'mapreduce',
    about: 'cat and uniq -c on 1 GB of lines: millrace mapreduce against a pipe through GNU sort',
    goal: 1,
    inputs: [gigabyteOfLines],
    ordered: true,
    extension: 'txt',
    contenders: [mapReduce('cat', 'uniq -c'), throughGnuSort('cat', 'uniq -c')],
  },
  { name: 'cli-start', about: 'millrace group on ten rows', goal: 4, inputs: [tenRows], contenders: [group, bareNode] },
];
