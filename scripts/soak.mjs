// The long chaos run: npm run soak -- [--cases 10000] [--seed 0]
import { inspect, parseArgs } from 'node:util';
import * as millrace from '../packages/engine/dist/index.js';
import { checkChaos } from '../packages/testkit/dist/internal.js';

const { values } = parseArgs({
  options: { cases: { type: 'string', default: '10000' }, seed: { type: 'string', default: '0' } },
});
const [cases, first] = [Number(values.cases), Number(values.seed)];
if (!(Number.isInteger(cases) && cases > 0 && Number.isInteger(first))) {
  console.error('--cases must be a whole number from 1 up, and --seed a whole number.');
  process.exit(2);
}

const byFault = {};
const broken = [];
for (let done = 1; done <= cases; done++) {
  const seed = first + done - 1;
  try {
    const { fault, struck, error } = await checkChaos(millrace, seed);
    byFault[fault] ??= { 'never struck': 0, 'right result': 0, 'clear error': 0 };
    byFault[fault][error ? 'clear error' : struck ? 'right result' : 'never struck']++;
  } catch (error) {
    broken.push(seed);
    console.error(inspect(error, { depth: 4 }));
  }
  if (done % 500 === 0) console.error(`${done} cases, ${broken.length} broken`);
}
console.table(byFault);
const { user, system } = process.cpuUsage();
console.log(`${cases} cases in ${Math.round((user + system) / 1e6)} s of CPU, ${broken.length} broken`, ...broken);
process.exit(broken.length === 0 ? 0 : 1);
