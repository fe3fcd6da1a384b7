import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Answer, Assignment } from './measure.ts';

/** The process of one implementation. They take turns in each cell, so a machine that drifts does so for all alike. */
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

  measure(cell: string): Promise<Answer> {
    const answered = new Promise<Answer>((resolve) => this.#child.once('message', resolve));
    // If the process is gone, its end is the answer.
    this.#child.send(cell, () => {});
    return Promise.race([answered, this.#ended]);
  }

  async close(): Promise<void> {
    this.#child.kill();
    await this.#ended;
  }
}
