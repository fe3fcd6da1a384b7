import { randomUUID } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { crc32 } from 'node:zlib';
import { type Broadcast, pacer, type TaskOutcome } from '@millrace/core';
import { discard, type Environment, packError, runTask, spooledBytes, TaskHost } from '@millrace/runtime';
import type { JobMessage, OutcomeMessage, TaskMessage } from '../messages.ts';
import { adoptVariables } from '../variables.ts';
import { pipeLink as link } from './executor-link.ts';
import { SparkShuffle } from './spark-shuffle.ts';

const TURN_MS = 100;

/**
 * A thread that ends this process if the executor dies, since a function that never returns would block the main
 * thread.
 */
const DIE_WITH_PARENT = `
  const parent = require('node:worker_threads').workerData;
  setInterval(() => process.ppid === parent || process.kill(process.pid, 'SIGKILL'), 1000);`;

/** The life of the Node process that a Spark executor starts. `assemble` makes each job's environment from its setup. */
export async function serveExecutor<Setup>(assemble: (setup: Setup) => Promise<Environment>): Promise<never> {
  new Worker(DIE_WITH_PARENT, { eval: true, workerData: process.ppid }).unref();
  const shuffle = new SparkShuffle(link);
  const name = randomUUID();
  let host: TaskHost | { readonly error: unknown } | undefined;
  let broadcasts: Broadcast[] = [];
  link.send('READY', []);

  for (;;) {
    const { kind, numbers, bytes } = link.receive();
    if (kind === 'JOB') {
      if (host instanceof TaskHost) {
        host.close();
        host.environment.close?.();
      }
      const { setup, variables }: JobMessage = deserialize(bytes);
      adoptVariables(variables);
      host = await assemble(setup as Setup).then(
        (environment) => new TaskHost({ ...environment, shuffle: () => () => shuffle }),
        (error) => ({ error }),
      );
    } else if (kind === 'BROADCASTS' && host instanceof TaskHost) {
      const before = broadcasts;
      broadcasts = deserialize(bytes);
      // Keep what is cached for a broadcast that this wave also uses, such as a broadcast table.
      for (const { id } of before) if (!broadcasts.some((broadcast) => broadcast.id === id)) host.drop(id);
      for (const { id, value } of broadcasts) host.receive(id, value);
    } else if (kind === 'TASK' && host) {
      shuffle.place = { wave: numbers[0], slot: numbers[1] };
      const began = Date.now();
      const ran = host instanceof TaskHost ? await run(deserialize(bytes), host) : { outcome: host, checksum: 0 };
      reply({ ...ran, process: name, began, ended: Date.now() });
    }
  }
}

async function run({ task, lane }: TaskMessage, host: TaskHost): Promise<{ outcome: TaskOutcome; checksum: number }> {
  // Spark cancels a task by killing its process.
  const outcome = await runTask(task, host, { lane, signal: new AbortController().signal, pause: pacer(TURN_MS) });
  // Spark may next bring an earlier round of a loop here, which must not see an index of later ones.
  for (const read of Object.values(task.reads)) if (read.isLog) host.forgetKept(read.keptWith);
  let checksum = 0;
  if ('output' in outcome && outcome.output.kind === 'sink') {
    let sequence = 0;
    for (const piece of spooledBytes(host.environment, outcome.output.spooled)) {
      checksum = crc32(piece, checksum);
      link.send('BLOCK', [sequence++, 0], piece);
    }
    discard(host.environment.memory, outcome.output.spooled);
  }
  return { outcome, checksum };
}

function reply(message: OutcomeMessage): void {
  const { outcome } = message;
  const failed = 'error' in outcome;
  let bytes: Buffer;
  try {
    bytes = serialize(failed ? { ...message, outcome: { ...outcome, error: packError(outcome.error) } } : message);
  } catch (error) {
    // A plug-in's receipt was not cloneable.
    bytes = serialize({ ...message, outcome: { error: packError(error) } });
  }
  link.send('OUTCOME', [Number(!failed)], bytes);
}
