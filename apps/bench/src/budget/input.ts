import { closeSync, openSync, writeFileSync } from 'node:fs';

export const ROW_BYTES = 100;
const ROWS_A_WRITE = 10_000;
/** A prime, so that multiplying by it visits every id once, in a scattered order. */
const STRIDE = 7_368_787;

/**
 * Writes CSV rows of 100 bytes. Each `id` from 0 to `rows - 1` comes once, four share a `group`, and all share `hot`.
 * The `text` is different in each row.
 */
export function writeInput(path: string, rows: number): void {
  if (rows % STRIDE === 0) throw new RangeError(`The number of rows cannot be a multiple of ${STRIDE}.`);
  const fd = openSync(path, 'w');
  writeFileSync(fd, 'id,group,hot,value,text\n');
  let id = 0;
  for (let row = 0; row < rows; ) {
    let lines = '';
    for (const end = Math.min(rows, row + ROWS_A_WRITE); row < end; row++) {
      id = (id + STRIDE) % rows;
      lines += `${`${id},${id >> 2},1,${id % 1000},t${id}`.padEnd(ROW_BYTES - 1, 'abcdefghijklmnopqrstuvwxyz')}\n`;
    }
    writeFileSync(fd, lines, 'latin1');
  }
  closeSync(fd);
}
