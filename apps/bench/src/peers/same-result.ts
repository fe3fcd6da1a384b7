import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import { mix, ResultDigest } from '@millrace/testkit/measuring';
import type { Workload } from './workload.ts';

interface Rules {
  readonly ordered?: boolean;
  readonly inexact: readonly number[];
}

const FRACTION = /^-?\d+(\.\d+(e[-+]?\d+)?|e[-+]?\d+)$/;
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d:\d\d(?:\.\d+)?)(?:Z|\+00)?)?$/;

/** Whether two files hold the same rows, however each spells its numbers and times and quotes its cells. */
export async function sameResult(
  left: string,
  right: string,
  { ordered, inexact = [] }: Pick<Workload, 'ordered' | 'inexact'>,
): Promise<boolean> {
  if (ordered && (await checksum(left)) === (await checksum(right))) return true;
  const rules = { ordered, inexact: inexact === 'fractions' ? await columnsWithFractions([left, right]) : inexact };
  return (await digest(left, rules)).agreesWith(await digest(right, rules));
}

/** The columns in which the first lines of any of these files have a number with a fraction. */
async function columnsWithFractions(paths: readonly string[]): Promise<number[]> {
  const heads = await Promise.all(paths.map((path) => text(createReadStream(path, { end: 2 ** 16 }))));
  const rows = heads.flatMap((head) => head.split('\n').slice(0, -1).map(csvCells));
  return [...new Set(rows.flatMap((cells) => cells.flatMap((cell, column) => (FRACTION.test(cell) ? column : []))))];
}

async function checksum(path: string): Promise<string> {
  const hash = createHash('sha1');
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) hash.update(chunk);
  return hash.digest('hex');
}

async function digest(path: string, rules: Rules): Promise<ResultDigest> {
  const result = new ResultDigest(1);
  const cellsOf = path.endsWith('.jsonl') ? jsonCells : csvCells;
  let rest = '';
  for await (const chunk of createReadStream(path, 'utf8')) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) addRow(result, cellsOf(line), rules);
  }
  if (rest !== '') addRow(result, cellsOf(rest), rules);
  return result;
}

function addRow(digest: ResultDigest, cells: readonly string[], { ordered, inexact }: Rules): void {
  let hash = mix(ordered ? digest.rows : 0, cells.length);
  for (let column = 0; column < cells.length; column++) {
    if (!inexact.includes(column)) hash = mixCell(hash, cells[column]);
  }
  // Engines differ on whether a statistic of too few values is null or NaN. Both parse as NaN.
  digest.add(
    hash,
    inexact.map((column) => Number.parseFloat(cells[column])),
  );
}

function plainly(cell: string): string {
  if (FRACTION.test(cell)) return String(Number(cell));
  const [, day, time = '00:00:00'] = TIME.exec(cell) ?? [];
  return day === undefined ? cell : `${day} ${time.replace(/(\.\d*[1-9])0+$|\.0+$/, '$1')}`;
}

function mixCell(seed: number, cell: string): number {
  const plain = plainly(cell);
  let hash = seed;
  for (let i = 0; i < plain.length; i++) hash = mix(hash, plain.charCodeAt(i));
  return mix(hash, -1);
}

function jsonCells(line: string): string[] {
  return Object.entries(JSON.parse(line)).map((entry) => JSON.stringify(entry));
}

/** No workload's result has a line end inside a cell. */
function csvCells(line: string): string[] {
  if (!line.includes('"')) return line.split(',');
  return [...`${line},`.matchAll(/"((?:[^"]|"")*)",|([^,]*),/g)].map(
    ([, quoted, bare]) => bare ?? quoted.replaceAll('""', '"'),
  );
}
