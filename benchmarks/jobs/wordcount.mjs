import { readText } from 'millrace';

export default (files) =>
  readText(files)
    .flatMap((line) => line.split(' '))
    .map((word) => ({ word, count: 1 }))
    .groupBy('word')
    .reduce((left, right) => ({ word: left.word, count: left.count + right.count }));
