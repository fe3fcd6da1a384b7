/** npm packages, with their exact versions. */
export type Packages = Readonly<Record<string, string>>;

/** A file or folder of seeded data. */
export interface Input {
  readonly name: string;
  /** What it is made from, if that is not in `inputs/`. */
  readonly recipe?: string;
  readonly needs?: Packages;
  make(path: string, scale: number, packages: string): void;
}

export interface Run {
  readonly inputs: readonly string[];
  readonly output: string;
  readonly threads: number;
  readonly ordered: boolean;
  /** The folder in which the contenders' npm packages are installed. */
  readonly packages: string;
  readonly temp: string;
}

export interface Process {
  readonly argv: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

export interface Contender {
  readonly name: string;
  readonly needs?: Packages;
  /** Whether it is only there to be timed, and has no result to compare. */
  readonly writesNothing?: boolean;
  command(run: Run): Process;
  /** For one whose output is not a text file: a text file that holds the result. */
  result?(output: string, packages: string): string;
}

/** One job from file to file, as each contender does it. The first contender is judged against the others. */
export interface Workload {
  readonly suite: string;
  readonly name: string;
  readonly about: string;
  /** The most that the first contender's wall time should be, over the fastest other's. */
  readonly goal: number;
  readonly inputs: readonly Input[];
  readonly contenders: readonly Contender[];
  /** Of the output; `csv` unless given. */
  readonly extension?: string;
  /** Whether the order of the rows is part of the result. */
  readonly ordered?: boolean;
  /** The output's columns, from 0, whose last bits depend on the order of additions, or all that have fractions. */
  readonly inexact?: readonly number[] | 'fractions';
}

export const BENCHMARKS = new URL('../../../../benchmarks/', import.meta.url);

export async function loadWorkloads(): Promise<readonly Workload[]> {
  return (await import(new URL('workloads/index.mjs', BENCHMARKS).href)).workloads;
}
