// What the checks have taken from samples, for the scans to hold the other cells to.
import { nodesOf, type Premise, type SourceFacts } from '@millrace/core';
import { type ColumnType, columnOf, rowsOfSource } from '../analysis/columns.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import { datesInJson, examplesOf, spelledBy } from '../analysis/spellings.ts';
import { equatedColumns, isPartitioning, type Origin, orderColumns } from '../analysis/uses.ts';
import type { Operator } from '../operators.ts';

export class Premises {
  readonly #bySource = new Map<SourceFacts, Map<string, Premise>>();

  /** Only a column of a text file that goes on past its sample has any. */
  add({ origin, path }: Pick<ColumnType, 'origin' | 'path'>, claim: Omit<Premise, 'member'>): void {
    if (!origin?.source.isText || origin.source.sampleIsAll || path) return;
    const premise = { member: origin.member, ...claim };
    const known = this.#bySource.get(origin.source) ?? new Map();
    this.#bySource.set(origin.source, known.set(JSON.stringify(premise), premise));
  }

  of(source: SourceFacts): Premise[] {
    return [...(this.#bySource.get(source)?.values() ?? [])];
  }
}

/** Times and booleans that are still ordered or matched as text have to be written in one way throughout. */
export function premiseLayouts(roots: readonly Operator[], types: RowTypes, premises: Premises): void {
  const add = (origin: Origin, isGrouped: boolean) => {
    if (!origin.source.isText || origin.source.sampleIsAll) return;
    const column = columnOf(rowsOfSource(origin.source), origin.member);
    const kind = (spelledBy(column) ?? datesInJson(column))?.kind;
    if (kind === 'timestamp' || kind === 'boolean')
      premises.add({ origin }, { cells: 'alike', like: examplesOf(column)[0], isGrouped });
  };
  for (const operator of nodesOf(roots)) {
    if (operator.inputs.length === 0 || isPartitioning(operator)) continue;
    const isGrouped = 'grouped' in operator || operator.kind === 'coGroup';
    for (const origin of equatedColumns(operator, types, true)) add(origin, isGrouped);
    for (const origin of orderColumns(operator, types, true)) add(origin, false);
  }
}
