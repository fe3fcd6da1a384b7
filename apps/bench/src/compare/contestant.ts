import { type ChildProcess, fork } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Answer, Assignment, Unfinished } from './measure.ts';

/** The process of one implementation. */
export class Contestant {
  readonly name: string;
  readonly #child: ChildProcess;
  readonly #ended: Promise<Answer>;

  constructor(assignment: Assignment) {
    this.name = assignment.implementation;
    this.#child = fork(join(import.meta.dirname, 'measure.js'), [JSON.stringify(assignment)]);
    this.#ended = once(this.#child, 'exit').then(([status, signal]) => ({
      fault: `its process ended with ${signal ?? status}`,
    }));
  }

  takeTurn(cell: string): Promise<Answer | Unfinished> {
    const answered = new Promise<Answer | Unfinished>((resolve) => this.#child.once('message', resolve));
    // If the process is gone, its end is the answer.
    this.#child.send(cell, () => {});
    return Promise.race([answered, this.#ended]);
  }

  async close(): Promise<void> {
    this.#child.kill();
    await this.#ended;
  }
}

/**
 * Measures one cell. The contestants take short turns, so a machine that drifts does so for all alike. The order changes
 * each round, since each inherits the caches and the unfinished disk work of the one before.
 */
export async function measureInTurns(contestants: readonly Contestant[], cell: string): Promise<Answer[]> {
  const answers: Answer[] = [];
  for (let waiting = [...contestants.keys()]; waiting.length > 0; ) {
    const round = waiting;
    waiting = [];
    while (round.length > 0) {
      const [next] = round.splice(randomInt(round.length), 1);
      const answer = await contestants[next].takeTurn(cell);
      if (answer === 'unfinished') waiting.push(next);
      else answers[next] = answer;
    }
  }
  return answers;
}
