import type { Arena } from '@millrace/columns';
import type { JobSource } from '@millrace/core';
import {
  type BindContext,
  type BoundSource,
  Decimal,
  type FileInfo,
  isPlainObject,
  type Scan,
  type ScanRequest,
  type Schema,
  type SourceFacts,
  type SplitRequest,
} from '@millrace/core';
import { extended, type PartitionField, valuesOf } from './fields.ts';
import { type AnyFormat, type Binding, bindGroup, type Group, groupsOf } from './groups.ts';
import { PARTITIONED, type PartitionedSplit } from './reader.ts';
import { chosenColumns, namedColumns, namesIn, schemaOf } from './schema.ts';

/** Files beneath `name=value` folders, and how to read them. */
export interface PartitionedTable {
  readonly files: readonly FileInfo[];
  readonly fields: readonly PartitionField[];
  readonly formatName: string;
  readonly format: AnyFormat;
  readonly options: object;
  /** Whether the job's filters may keep a record that has these fields, whatever its others are. */
  mayKeep(known: ReadonlyMap<string, unknown>): boolean;
}

/** Judges each folder once. */
function wantedFiles({ fields, mayKeep }: PartitionedTable): Binding['isWanted'] {
  const verdicts = new Map<string, boolean>();
  return ({ path }, unknown) => {
    const values = valuesOf(path, fields);
    const key = JSON.stringify([path.slice(0, path.lastIndexOf('/')), values.map(({ type }) => type), unknown]);
    let verdict = verdicts.get(key);
    if (verdict === undefined) {
      const seen = values.map(({ value }) => (value instanceof Decimal ? value.toValue() : value));
      const known = fields.map(({ name }, i) => [name, seen[i]] as const).filter(([name]) => !unknown.includes(name));
      verdict = mayKeep(new Map(known));
      verdicts.set(key, verdict);
    }
    return verdict;
  };
}

/**
 * The columns that one group infers to be text and another does not, so that the cell `7` would be both a string and a
 * number.
 */
function textInSome(groups: readonly Group[]): string[] {
  const facts = groups.map(({ bound }) => bound.facts);
  const isFilled = ({ sample }: SourceFacts, name: string) =>
    sample().some((record) => isPlainObject(record) && record[name] !== null);
  const texts = facts.flatMap((each) => (each.inferredText ?? []).map(String).filter((name) => isFilled(each, name)));
  const isOther = ({ schema, inferredText }: SourceFacts, name: string) =>
    namesIn(schema)?.includes(name) && !inferredText?.includes(name);
  return [...new Set(texts)].filter((name) => facts.some((each) => isOther(each, name)));
}

function factsOf(groups: readonly Group[], table: PartitionedTable, schema: Schema | null): SourceFacts {
  const read = groups.filter(({ kept }) => kept.length > 0).map(({ bound }) => bound.facts);
  const total = (of: 'bytes' | 'rows') =>
    read.some((facts) => facts[of] === null) ? null : read.reduce((sum, facts) => sum + (facts[of] as number), 0);
  const { bound, path } = groups.find(({ kept }) => kept.length > 0) ?? groups[0];
  const skipped = table.files.length - groups.reduce((sum, { kept }) => sum + kept.length, 0);
  const rest = groups.length > 1 && read.length > 1 ? ' and other parts' : '';
  let sample: unknown[] | undefined;
  return {
    ...bound.facts,
    description: `${bound.facts.description}${rest}${skipped > 0 ? `, skipping ${skipped} of ${table.files.length} files` : ''}`,
    schema,
    guesses: bound.facts.guesses && {
      ...bound.facts.guesses,
      doubts: (members, uses) => read.flatMap(({ guesses }) => guesses?.doubts(members, uses) ?? []),
    },
    clustering: undefined,
    bytes: total('bytes'),
    rows: total('rows'),
    sample() {
      const values = valuesOf(path, table.fields);
      sample ??= bound.facts.sample().map((record) => extended(record, table.fields, values));
      return sample;
    },
    sampleIsAll: bound.facts.sampleIsAll && table.files.length === 1 && skipped === 0,
    seekable: read.every(({ seekable }) => seekable),
    once: read.some(({ once }) => once),
  };
}

/** The groups as one source, whose splits are for the `partitionedReader`. */
function combined(groups: readonly Group[], table: PartitionedTable): BoundSource<PartitionedSplit> {
  const { schema, drift } = schemaOf(groups, table.fields, table.options);
  const facts = factsOf(groups, table, schema);

  /** For each group that is read: what it is asked for, and what makes one of its splits a split of the table. */
  function* plansFor<Request extends ScanRequest>(given: Request) {
    const isRead = (name: string) => given.members?.map(String).includes(name) ?? true;
    const order = namesIn(facts.schema)?.filter(isRead) ?? null;
    for (const [name, error] of drift) if (isRead(name)) throw error;
    for (const [group, { bound, kept, path, own, trusted }] of groups.entries()) {
      if (kept.length === 0) continue;
      const inFiles = namesIn(bound.facts.schema);
      const added = table.fields.filter(({ name }) => !inFiles?.includes(name));
      const isInFiles = (member: unknown) =>
        inFiles?.includes(String(member)) ?? !added.some(({ name }) => name === String(member));
      const request = {
        // With no schema, any record may have such a field of its own.
        members: inFiles ? (given.members?.filter(isInFiles) ?? null) : given.members,
        paths: given.paths,
        conditions: given.conditions.filter(({ field }) => isInFiles(field)),
      };
      const fields = added.filter(({ name }) => isRead(name));
      const wrap = (split: unknown) => ({ split, request, group, path, fields, own, trusted, order });
      yield { group, bound, request: { ...given, ...request }, wrap };
    }
  }

  function scan(request: SplitRequest): Scan<PartitionedSplit> {
    const plans = [...plansFor(request)];
    const scans = new Map(plans.map(({ group, bound, request }) => [group, bound.scan(request)]));
    async function* splits() {
      for (const { group, wrap } of plans) for await (const split of scans.get(group)?.splits ?? []) yield wrap(split);
    }
    return {
      splits: splits(),
      identify({ group, split, path, ...rest }) {
        const own = scans.get(group)?.identify?.(split);
        return own === undefined ? undefined : [own, rest, table.format.namesFiles || valuesOf(path, rest.fields)];
      },
      async settle(wrapped, receipt) {
        const verdict = await scans.get(wrapped.group)?.settle?.(wrapped.split, receipt);
        return verdict && 'redo' in verdict ? { redo: { ...wrapped, split: verdict.redo } } : verdict;
      },
    };
  }

  async function pieces(request: ScanRequest, count: number, bytes: number): Promise<PartitionedSplit[]> {
    const all: PartitionedSplit[] = [];
    for (const { bound, request: own, wrap } of plansFor(request)) {
      const share = Math.ceil((bytes * (bound.facts.bytes ?? 0)) / (facts.bytes || 1));
      all.push(...((await bound.pieces?.(own, count, Math.max(1, share))) ?? []).map(wrap));
    }
    return all;
  }

  return {
    facts,
    scan,
    pieces: groups.every(({ bound }) => bound.pieces) ? pieces : undefined,
    close: (succeeded) => closeAll(groups, succeeded),
  };
}

async function closeAll(groups: readonly Group[], succeeded: boolean): Promise<void> {
  for (const { bound } of groups) await bound.close?.(succeeded);
}

/** Binds the files that the job may want. Records that are not objects can take no fields, and are read as they are. */
export async function bindPartitioned(given: PartitionedTable, context: BindContext<Arena>): Promise<JobSource> {
  const chosen = chosenColumns(given.options);
  const table = { ...given, fields: given.fields.filter(({ name }) => chosen?.includes(name) ?? true) };
  const { format, fields, options } = table;
  const isWanted = wantedFiles(table);
  const groups: Group[] = [];
  async function bindAll(options: object): Promise<void> {
    await closeAll(groups.splice(0), false);
    const grouped = groupsOf(table.files, format);
    const optional = grouped.length > 1 ? namedColumns(options) : [];
    const binding = { format, options, context, fields, optional, isWanted };
    for (const files of grouped) groups.push(await bindGroup(files, binding));
  }
  try {
    await bindAll(options);
    if (groups.some(({ bound: { facts } }) => facts.schema && !namesIn(facts.schema))) {
      const [{ kept, bound }] = groups;
      if (kept.length === table.files.length) return { format: table.formatName, bound };
      await closeAll(groups.splice(0), false);
      return { format: table.formatName, bound: await format.bind(table.files, options, context) };
    }
    const texts = textInSome(groups).map((name) => [name, 'string?']);
    const { types } = options as { types?: object };
    if (texts.length > 0) await bindAll({ ...options, types: { ...Object.fromEntries(texts), ...types } });
    return { format: table.formatName, reader: PARTITIONED + table.formatName, bound: combined(groups, table) };
  } catch (error) {
    await closeAll(groups, false).catch(() => {});
    throw error;
  }
}
