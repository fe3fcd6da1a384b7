// One job in a process of its own, so that the process's peak is the job's: job.js OPERATOR INPUT FOLDER MEMORY THREADS
import { join } from 'node:path';
import { OPERATORS } from './operators.ts';

const [name, input, tempDir, memory, threads] = process.argv.slice(2);
const options = { memory, tempDir, parallelism: Number(threads) };
const figure = await OPERATORS[name].run(input, join(tempDir, 'output'), options);
const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
const usage = { residentMiB: maxRSS / 1024, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6 };
console.log(JSON.stringify({ figure, ...usage, wallSeconds: process.uptime() }));
