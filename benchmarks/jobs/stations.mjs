import { max, mean, min, readCsv } from 'millrace';

export default (files) =>
  readCsv(files)
    .groupBy('station')
    .aggregate({ coldest: min('temp'), warmest: max('temp'), mean: mean('temp') });
