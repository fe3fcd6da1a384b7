/** How far one stage has come. In a loop, the figures are those of its latest round. */
export interface StageProgress {
  readonly id: number;
  /** Such as `source → flatMap → combine`. */
  readonly name: string;
  readonly state: 'waiting' | 'running' | 'done';
  /** In a loop: how often it has begun, and the most that it will. */
  readonly round?: { readonly number: number; readonly max: number };
  /** From 0 to 1; null while it reads a stream of unknown length. */
  readonly fraction: number | null;
  /** What it has read, apart from broadcast sets. */
  readonly rows: number;
  readonly bytes: number;
  readonly rowsPerSecond: number;
  readonly bytesPerSecond: number;
  readonly spilledBytes: number;
  readonly elapsedMs: number;
  /** At its pace so far; null until it has one. */
  readonly remainingMs: number | null;
}

/** What `onProgress` is given, ten times a second and once more when the last stage has ended. */
export interface Progress {
  readonly elapsedMs: number;
  readonly memory: { readonly budget: number; readonly used: number };
  readonly spilledBytes: number;
  /** Every stage of the plan, in the order in which they first run. */
  readonly stages: readonly StageProgress[];
}
