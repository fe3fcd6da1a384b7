// The stations job as one would write it with no library. Usage: node plain-script.mjs OUTPUT INPUT
import { createReadStream, writeFileSync } from 'node:fs';

const [output, input] = process.argv.slice(2);
const stations = new Map();
let rest = '';

for await (const chunk of createReadStream(input, { encoding: 'utf8', start: 'station,temp\n'.length })) {
  const lines = (rest + chunk).split('\n');
  rest = lines.pop();
  for (const line of lines) {
    const comma = line.indexOf(',');
    const name = line.slice(0, comma);
    const temp = Number(line.slice(comma + 1));
    const station = stations.get(name);
    if (station === undefined) stations.set(name, { coldest: temp, warmest: temp, sum: temp, count: 1 });
    else {
      station.coldest = Math.min(station.coldest, temp);
      station.warmest = Math.max(station.warmest, temp);
      station.sum += temp;
      station.count++;
    }
  }
}

const rows = [...stations].map(([name, { coldest, warmest, sum, count }]) => [name, coldest, warmest, sum / count]);
writeFileSync(output, rows.map((row) => `${row}\n`).join(''));
