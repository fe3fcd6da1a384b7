// Which of a source's inferred types matter to one scan, and what the scan does when a cell contradicts one.
import { type ColumnUses, type Member, MillraceError, type SplitRequest, TYPES } from '@millrace/core';
import type { CsvColumn, CsvSettings } from './csv-settings.ts';

const PADDED = 1;
const NO_USES: ColumnUses = { summed: [], ordered: [], parsed: [], keys: [], inspected: null };

/** What one scan does with a column. */
type Use = Record<keyof ColumnUses | 'read', boolean>;

export const memberAt = ({ arrays, columns }: CsvSettings, i: number): Member => (arrays ? i : columns[i].member);

export function skipsBadRows({ options }: Pick<CsvSettings, 'options'>): boolean {
  return ((options as { onBadRow?: unknown }).onBadRow ?? 'fail') !== 'fail';
}

function usesOf(settings: CsvSettings, members: readonly Member[] | null, uses: ColumnUses): Use[] {
  const heeded = settings.options.strict === false ? { ...uses, ordered: [], keys: [] } : uses;
  const lists = Object.entries({ ...heeded, read: members }).map(
    ([use, list]) => [use, list && new Set(list.map(String))] as const,
  );
  return settings.columns.map((_, i) => {
    const name = String(memberAt(settings, i));
    return Object.fromEntries(lists.map(([use, list]) => [use, list?.has(name) ?? true])) as Use;
  });
}

/** Fractions of these forms may be one number in two spellings. */
export function mayBeRespelt(forms: number): boolean {
  const places = forms & ~PADDED;
  return (forms & PADDED) !== 0 && (places & (places - 1)) !== 0;
}

/**
 * Tasks do not see each other's cells, so each checks the property that made the sample safe: one length, or no
 * padding.
 */
export function breaksForms(known: number, found: number): boolean {
  return known & PADDED ? (found & ~known) !== 0 : (found & PADDED) !== 0;
}

const typeMatters = ({ passesText }: CsvSettings, use: Use) => use.read && (use.inspected || !passesText);

function isInDoubt(settings: CsvSettings, { guess, unsettled }: CsvColumn, use: Use): boolean {
  if (!guess || !settings.maySurvey) return false;
  if (guess.kind === 'numbers' && use.keys && !guess.respelt && mayBeRespelt(guess.forms)) return true;
  if (guess.isWhole) return false;
  // Which rows are skipped must not depend on the columns that a job reads.
  if (guess.kind === 'numbers') return typeMatters(settings, use) || skipsBadRows(settings);
  if (guess.kind === 'empty' || unsettled) return typeMatters(settings, use);
  return guess.kind === 'amounts' ? use.ordered : use.parsed;
}

export function doubtsOf(settings: CsvSettings, members: readonly Member[] | null, uses: ColumnUses): Member[] {
  return usesOf(settings, members, uses).flatMap((use, i) =>
    isInDoubt(settings, settings.columns[i], use) ? [memberAt(settings, i)] : [],
  );
}

/** Throws if the job needs a column whose cells are ambiguous. With `guessed`, a survey may still resolve it. */
function refuseAmbiguity(settings: CsvSettings, column: CsvColumn, use: Use, guessed: boolean): void {
  const { guess, unsettled, member } = column;
  const refuse = (message: string) =>
    new MillraceError('AMBIGUOUS_INPUT', message, { column: String(member), ...(guessed && { guessed }) });
  if (unsettled && typeMatters(settings, use)) throw refuse(unsettled);
  if (guess?.kind !== 'numbers' || !use.keys) return;
  if (guess.respelt) throw refuse(guess.respelt);
  if (guessed && mayBeRespelt(guess.forms)) throw refuse(`The key '${member}' may have one number in two spellings.`);
}

function inScan(settings: CsvSettings, column: CsvColumn, use: Use): CsvColumn {
  const { guess, style } = column;
  const inDoubt = isInDoubt(settings, column, use);
  refuseAmbiguity(settings, column, use, inDoubt);
  if (!guess) return column;
  const late = inDoubt ? 'survey' : undefined;
  if (guess.kind === 'numbers')
    return {
      ...column,
      late: late ?? (use.inspected ? undefined : 'text'),
      isKey: use.keys,
      needed: use.summed ? 'sum' : undefined,
    };
  const isOrdered = use.ordered && guess.kind === 'amounts';
  if (use.summed || isOrdered) {
    // Parse the column as numbers here. The sum would fail later, where the bad cell's line is no longer known.
    const among = use.summed ? 'fractions' : style.among;
    const numbers = { type: TYPES.float64, typeName: 'number', style: { ...style, among } } as const;
    return { ...column, ...numbers, late, forced: true, needed: use.summed ? 'sum' : 'order' };
  }
  if (guess.kind !== 'empty' || guess.isWhole || !typeMatters(settings, use)) return column;
  return { ...column, late: late ?? 'text' };
}

/**
 * The settings that a successful task's rows depend on, for its cache key. How certain a guess was does not count, nor
 * its file: a cell that contradicts it fails the task either way, unless it becomes text or its row is skipped.
 */
export function identityOf(settings: CsvSettings): unknown {
  const { first, columns, maySurvey: _, ...rest } = settings;
  const read = columns.map(({ guess, late, unsettled: _, ...column }) => {
    const skips = skipsBadRows(settings) && late === undefined && guess?.isWhole === false;
    const numbers = guess?.kind === 'numbers' ? guess : undefined;
    const checks = numbers && (numbers.pointsMayGroup || (column.isKey && numbers.forms !== 0));
    return { ...column, skips, keepsText: late === 'text', checks: checks ? [late, numbers.forms] : undefined };
  });
  return { ...rest, columns: read, preamble: first.preamble, fileSettings: first.fileSettings };
}

/** The settings for one scan. */
export function forScan(settings: CsvSettings, { members, uses = NO_USES }: SplitRequest): CsvSettings {
  const columns = usesOf(settings, members, uses).map((use, i) => inScan(settings, settings.columns[i], use));
  return { ...settings, columns };
}
