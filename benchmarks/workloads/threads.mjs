import { fewerStations, stations } from '../inputs/readings.mjs';
import { words } from '../inputs/text.mjs';
import { job, plainScript, threadedLoop } from './contenders.mjs';

export const threads = [
  {
    name: 'one-thread',
    about: 'stations on one thread, against a Node script',
    goal: 1,
    inputs: [fewerStations],
    inexact: [3],
    contenders: [job('stations', { threads: 1 }), plainScript],
  },
  {
    name: 'two-threads',
    about: 'stations on two threads against one; 0.59 is a speed-up of 1.7',
    goal: 0.59,
    inputs: [stations],
    inexact: [3],
    contenders: [job('stations', { threads: 2 }), job('stations', { name: 'one thread', threads: 1 })],
  },
  {
    name: 'called-function',
    about: 'a function that cannot be compiled, against a hand-written loop on as many threads',
    goal: 1.3,
    inputs: [words],
    contenders: [job('called-function'), threadedLoop],
  },
];
