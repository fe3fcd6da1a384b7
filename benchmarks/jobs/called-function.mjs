import { readText, sum } from 'millrace';
import { scoreLine } from './score-line.mjs';

export default (files) =>
  readText(files)
    .map(scoreLine)
    .groupBy('bucket')
    .aggregate({ vowels: sum('vowels') });
