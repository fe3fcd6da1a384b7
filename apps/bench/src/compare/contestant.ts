import { type ChildProcess, fork } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Footprint } from '@millrace/testkit/measuring';
import type { Answer, Assignment, Unfinished } from './measure.ts';

/** The process of one implementation. */
export class Contestant {
  readonly name: string;
  readonly #assignment: string;
  readonly #child: ChildProcess;
  readonly #ended: Promise<Answer>;

  constructor(assignment: Assignment) {
    this.name = assignment.implementation;
    this.#assignment = JSON.stringify(assignment);
    this.#child = fork(join(import.meta.dirname, 'measure.js'), [this.#assignment]);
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

  async footprintIn(cell: string): Promise<Partial<Footprint>> {
    const child = fork(join(import.meta.dirname, 'footprint.js'), [this.#assignment, cell]);
    let footprint: Partial<Footprint> = {};
    child.once('message', (message: Footprint) => {
      footprint = message;
    });
    await once(child, 'close');
    return footprint;
  }

  async close(): Promise<void> {
    this.#child.kill();
    await this.#ended;
  }
}

/** One implementation in one cell. */
export interface Entry {
  readonly contestant: Contestant;
  readonly cell: string;
}

/**
 * Measures what is to be compared in short turns, so a machine that drifts does so for all alike. The order changes
 * each round, since each entry inherits the caches and the unfinished disk work of the one before.
 */
export async function measureInTurns(entries: readonly Entry[], answers: Map<Entry, Answer>): Promise<void> {
  for (let round = [...entries]; round.length > 0; round = entries.filter((entry) => !answers.has(entry))) {
    while (round.length > 0) {
      const [entry] = round.splice(randomInt(round.length), 1);
      const answer = await entry.contestant.takeTurn(entry.cell);
      if (answer !== 'unfinished') answers.set(entry, answer);
    }
  }
}
