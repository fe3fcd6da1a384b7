import {
  type BlockRange,
  type Broadcast,
  commonType,
  type DataType,
  type ExchangeSizes,
  type MapOutput,
  MillraceError,
  type TaskRead,
  TYPES,
} from '@millrace/core';
import type { MapOutputs } from './map-outputs.ts';

export interface LogSegment {
  readonly outputs: MapOutputs;
  /** The last round of a delta loop that this segment covers. It is 0 for the initial set, and outside loops. */
  readonly round: number;
}

/** What an exchange's id stands for: one run's outputs, or for a delta loop's solution several, oldest first. */
export interface Contents {
  readonly segments: readonly LogSegment[];
  /** Set while the segments are a running loop's log. Indexes on it last until this broadcast is dropped. */
  readonly log?: Broadcast;
}

export function wholly(outputs: MapOutputs): Contents {
  return { segments: [{ outputs, round: 0 }] };
}

export function rowsOf({ segments }: Contents): number {
  return segments.reduce((sum, { outputs }) => sum + outputs.rows, 0);
}

function mapsOf({ segments }: Contents): MapOutput[] {
  return segments.flatMap(({ outputs }) => outputs.maps);
}

export function sizesOf(contents: Contents): ExchangeSizes {
  return { exchange: contents.segments[0].outputs.exchange, maps: mapsOf(contents) };
}

/** Returns what describes a rectangle of `contents` to a task. */
export function readerOf(contents: Contents, broadcast = false): (range: BlockRange) => TaskRead {
  const { segments, log } = contents;
  const fields = new Set<string>();
  let keyTypes: readonly DataType[] = [];
  for (const map of mapsOf(contents)) {
    for (const field of map.fields) fields.add(field);
    keyTypes = map.keyTypes.map((type, part) => commonType(keyTypes[part] ?? TYPES.null, type));
  }
  return ({ maps: [from, to], partitions }) => {
    let rowsBefore = 0;
    let bytes = 0;
    let first = 0;
    const parts = segments.flatMap(({ outputs, round }) => {
      const { length } = outputs.maps;
      const maps = [Math.max(0, from - first), Math.min(length, to - first)] as const;
      first += length;
      const rows = new Array<number>(partitions[1] - partitions[0]).fill(0);
      for (let map = 0; map < maps[1]; map++) {
        const output = outputs.maps[map];
        if (map < maps[0]) {
          rowsBefore += output.rows;
          continue;
        }
        for (let at = partitions[0]; at < partitions[1]; at++) {
          bytes += output.bytes[at];
          rows[at - partitions[0]] += output.rowsByPartition[at];
        }
      }
      return maps[0] < maps[1] ? [{ shuffle: outputs.shuffle, outputs: outputs.broadcast.id, maps, round, rows }] : [];
    });
    const newest = segments[segments.length - 1].outputs;
    return {
      segments: parts,
      partitions,
      rowsBefore,
      bytes,
      rows: parts.flatMap(({ rows }) => rows).reduce((sum, count) => sum + count, 0),
      fields: [...fields],
      keyTypes,
      broadcast,
      inTurn: newest.exchange.routing.kind === 'range',
      alone: newest.exchange.oneReader === true,
      isLog: log !== undefined,
      keptWith: (log ?? newest.broadcast).id,
    };
  };
}

/** The map-output tracker: says what each exchange id stands for now, and holds those outputs while it does. */
export class Tracker {
  readonly #contents = new Map<number, Contents>();

  get(exchange: number): Contents {
    const contents = this.#contents.get(exchange);
    if (!contents)
      throw new MillraceError('BAD_PLAN', `A stage reads exchange ${exchange}, which nothing has written.`);
    return contents;
  }

  /** Those of `exchanges` that stand for one run's outputs, which nothing else holds. */
  heldOnlyBy(exchanges: readonly number[]): Map<number, MapOutputs> {
    const held = new Map<number, MapOutputs>();
    for (const exchange of exchanges) {
      const [only, ...others] = this.#contents.get(exchange)?.segments ?? [];
      if (only && others.length === 0 && !only.outputs.shared) held.set(exchange, only.outputs);
    }
    return held;
  }

  /** Sets several exchanges at once, so that outputs that move from one to another are not released in between. */
  set(...entries: (readonly [exchange: number, contents: Contents])[]): void {
    for (const [, { segments }] of entries) for (const { outputs } of segments) outputs.hold();
    for (const [exchange, contents] of entries) {
      this.delete(exchange);
      this.#contents.set(exchange, contents);
    }
  }

  delete(exchange: number): void {
    for (const { outputs } of this.#contents.get(exchange)?.segments ?? []) outputs.release();
    this.#contents.delete(exchange);
  }

  clear(): void {
    for (const exchange of this.#contents.keys()) this.delete(exchange);
  }
}
