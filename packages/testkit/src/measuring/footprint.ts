const BLOCK_BYTES = 512;

export interface Footprint {
  /** The peak of the whole process, which keeps the memory that it has once had. */
  readonly residentBytes: number;
  /** What it wrote meanwhile. Only Linux counts that in bytes. */
  readonly diskBytes: number | undefined;
}

/** Starts counting, and gives the function that tells what this process has taken since. */
export function watchFootprint(): () => Footprint {
  const before = process.resourceUsage();
  return () => {
    const { maxRSS, fsWrite } = process.resourceUsage();
    const diskBytes = process.platform === 'linux' ? (fsWrite - before.fsWrite) * BLOCK_BYTES : undefined;
    return { residentBytes: maxRSS * 1024, diskBytes };
  };
}
