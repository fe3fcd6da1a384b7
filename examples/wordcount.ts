// Counts the words of text files.
//   millrace run examples/wordcount.ts book.txt -o counts.csv
import { readText } from 'millrace';

export default (files: string[]) =>
  readText(files)
    .flatMap((line) => line.split(' ').filter((word) => word !== ''))
    .map((word) => ({ word, n: 1 }))
    .groupBy('word')
    .reduce((a, b) => ({ word: a.word, n: a.n + b.n }));
