import { KiB } from '@millrace/core';

const LF = 10;
/** How much of the end of its standard error a failed command's message shows. */
const SHOWN_BYTES = 1000;
/** A longer line is no report, and is passed on before it ends. */
const LONGEST_REPORT = 64 * KiB;

/** A command's standard error. Lines that start with `reporter` are read as Hadoop Streaming does; the rest is passed on. */
export class CommandLog {
  readonly counters = new Map<string, number>();
  readonly #reporter: string | undefined;
  #unended: Buffer = Buffer.alloc(0);
  #said = Buffer.alloc(0);

  constructor(reporter: string | undefined) {
    // Lines are read as Latin-1, in which any bytes come back unchanged.
    this.#reporter = reporter && Buffer.from(reporter).toString('latin1');
  }

  add(chunk: Buffer): void {
    const text = Buffer.concat([this.#unended, chunk]);
    const ended = text.lastIndexOf(LF) + 1;
    const taken = this.#reporter === undefined || text.length - ended > LONGEST_REPORT ? text.length : ended;
    this.#unended = text.subarray(taken);
    this.#take(text.subarray(0, taken));
  }

  /** Gives the last of what was passed on. */
  finish(): string {
    this.#take(this.#unended);
    return this.#said.toString().trim();
  }

  #take(text: Buffer): void {
    const others = this.#reporter === undefined ? text : this.#withoutReports(text, this.#reporter);
    if (others.length === 0) return;
    process.stderr.write(others);
    this.#said = Buffer.concat([this.#said, others]).subarray(-SHOWN_BYTES);
  }

  #withoutReports(text: Buffer, reporter: string): Buffer {
    const lines = text.toString('latin1').split(/(?<=\n)/);
    const others = lines.filter((line) => !(line.startsWith(reporter) && this.#read(line.slice(reporter.length))));
    return Buffer.from(others.join(''), 'latin1');
  }

  /** Returns false for a report that cannot be read, so that it is seen. A status has no place to go. */
  #read(report: string): boolean {
    const [, name, amount] = /^counter:(.+),([-+]?\d+)\s*$/.exec(report) ?? [];
    if (name === undefined) return report.startsWith('status:');
    const counter = Buffer.from(name, 'latin1').toString().trimStart();
    this.counters.set(counter, (this.counters.get(counter) ?? 0) + Number(amount));
    return true;
  }
}
