// What the checks have taken from samples, for the scans to hold the other cells to.
import { nodesOf, type Premise, type SourceFacts } from '@millrace/core';
import { andPeers, type ColumnType } from '../analysis/columns.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import { examplesOf, isUnwatched, respellable } from '../analysis/spellings.ts';
import { columnsEquated, columnsOrdered, isPartitioning } from '../analysis/uses.ts';
import type { Operator } from '../operators.ts';

export class Premises {
  readonly #bySource = new Map<SourceFacts, Map<string, Premise>>();

  /** Only a column of a text file, or of its cache, that goes on past its sample has any. */
  add({ origin, path }: Pick<ColumnType, 'origin' | 'path'>, claim: Omit<Premise, 'member'>): void {
    if (!origin || !(origin.source.isText || origin.source.survey) || origin.source.sampleIsAll) return;
    const premise = { member: origin.member, ...(path && { path }), ...claim };
    const known = this.#bySource.get(origin.source) ?? new Map();
    this.#bySource.set(origin.source, known.set(JSON.stringify(premise), premise));
  }

  of(source: SourceFacts): Premise[] {
    return [...(this.#bySource.get(source)?.values() ?? [])];
  }

  /** Surveys the sources that are at hand, and says whether the sample of any has grown. */
  surveyCaches(): boolean {
    return [...this.#bySource.keys()].filter((source) => source.survey?.(this.of(source))).length > 0;
  }
}

/** Times and booleans that are still ordered or matched as text have to be written in one way throughout. */
export function premiseLayouts(roots: readonly Operator[], types: RowTypes, premises: Premises): void {
  const add = (column: ColumnType, isGrouped: boolean) => {
    // Unwatched columns are respelled wherever that is of use, but the key of a group has to stay as it is.
    if (column.origin?.source.sampleIsAll || (isUnwatched(column) && !isGrouped)) return;
    if (respellable([column])) premises.add(column, { cells: 'alike', like: examplesOf(column)[0], isGrouped });
  };
  for (const operator of nodesOf(roots)) {
    if (operator.inputs.length === 0 || isPartitioning(operator)) continue;
    const isGrouped = 'grouped' in operator || operator.kind === 'coGroup';
    for (const column of andPeers(columnsEquated(operator, types))) add(column, isGrouped);
    for (const column of andPeers(columnsOrdered(operator, types))) add(column, false);
  }
}
