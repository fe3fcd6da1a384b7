// Only compiled.
import { range } from 'millrace';

export const rows: Promise<number[]> = range(3).collect();
