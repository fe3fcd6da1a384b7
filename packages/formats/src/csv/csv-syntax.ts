import { type Member, matchColumn, type Shape, TYPES } from '@millrace/core';
import { excerpt, option } from '../messages.ts';
import type { Evidence, Head, Settled, Syntax } from '../reading/syntax.ts';
import { escapeByte, quoteByte } from './cell-grid.ts';
import { CSV_RULES, type CsvOptions, checkTogether } from './csv-options.ts';
import { CsvParser } from './csv-parser.ts';
import type { CsvColumn, CsvFileSettings, CsvSettings } from './csv-settings.ts';
import { type Dialect, delimiterInPlaceOf, settleDialect } from './dialect.ts';
import { fileSettingsOf, laterDialect, namesOf, preambleOf, unknownColumn } from './file-settings.ts';
import { doubtsOf, forScan, identityOf, mayBeRespelt, memberAt, skipsBadRows } from './guesses.ts';
import { Inference, type Specimen, type WantedColumn } from './inference.ts';

/** The source's columns, from the names in its files and the options. */
function wantedColumns(
  names: readonly string[],
  named: boolean,
  file: string,
  { columns, types }: CsvOptions,
): WantedColumn[] {
  if (columns)
    return Object.entries(columns).map(([name, declared]) => ({ member: named ? name : Number(name), declared }));
  const declared = new Map(
    Object.entries(typeof types === 'object' ? types : {}).map(([name, type]) => {
      const match = matchColumn(name, names);
      if (match === undefined && names.length > 0) throw unknownColumn(file, name, names, `${option('types')} names`);
      return [match, type];
    }),
  );
  return names.map((name, i) => ({ member: named ? name : i, declared: declared.get(name) }));
}

/** The names in all files, in the order in which they first come, and the head of each file that has brought one. */
async function unionOfNames(first: Dialect, options: CsvOptions, evidence: Evidence) {
  const names = new Set(namesOf(first));
  const heads: Head[] = [];
  await evidence.studyOthers((head) => {
    const dialect = laterDialect(head, options, first.grammar.delimiter);
    if (!dialect) return null;
    const own = new Set(namesOf(dialect));
    const unmatched = [...names].filter((name) => !own.has(name));
    const added = [...own].filter((name) => !names.has(name) && matchColumn(name, unmatched) === undefined);
    for (const name of added) names.add(name);
    if (added.length > 0) heads.push({ ...head, bytes: Buffer.from(head.bytes) });
    return true;
  });
  return { names: [...names], heads };
}

/** With no header, the names in `columns` are those of the file's columns, in order. */
function withNames(options: CsvOptions): CsvOptions {
  const names = Object.keys(options.columns ?? {});
  return options.header === false && names.some((name) => !/^\d+$/.test(name))
    ? { ...options, header: names }
    : options;
}

async function settle(given: CsvOptions, evidence: Evidence): Promise<Settled<CsvSettings> | null> {
  const { head, arena, note } = evidence;
  const options = checkTogether(withNames(given));
  const dialect = settleDialect(head, options);
  if (!dialect) return null;
  dialect.notes.forEach(note);
  const { names, heads } = options.unionByName
    ? await unionOfNames(dialect, options, evidence)
    : { names: namesOf(dialect), heads: [] };
  const wanted = wantedColumns(names, dialect.names !== null, head.path, options);
  const members = wanted.map(({ member }) => member);
  const fileSettings = fileSettingsOf(dialect, head.path, members, options);
  const first = { path: head.path, preamble: new Uint8Array(head.bytes.subarray(0, dialect.bytes)), fileSettings };

  const specimens: Specimen[] = [
    { path: head.path, bytes: Buffer.from(head.bytes.subarray(dialect.bytes)), fileSettings },
  ];
  for (const bytes of await evidence.later()) specimens.push({ path: head.path, bytes, fileSettings, guessed: true });
  for (const other of [...heads, ...(await evidence.others())]) {
    const preamble = preambleOf({ options, first, columns: wanted }, other);
    if (preamble)
      specimens.push({
        path: other.path,
        bytes: other.bytes.subarray(preamble.bytes),
        fileSettings: preamble.fileSettings,
      });
  }
  const arrays = options.header === false;
  const indexesOf = (some: readonly Member[]) => {
    const names = new Set(some.map(String));
    return members.flatMap((member, i) => (names.has(String(arrays ? i : member)) ? [i] : []));
  };
  const sampled = (keys: readonly Member[]) => {
    const inference = new Inference(arena, wanted, options, fileSettings.delimiter, indexesOf(keys));
    for (const specimen of specimens) inference.addSpecimen(specimen);
    return inference;
  };
  const { survey } = evidence;
  const inference = sampled(survey?.keys ?? []);
  const surveyed = new Set(survey?.members ? indexesOf(survey.members) : members.keys());
  inference.narrowTo(surveyed, skipsBadRows({ options }));
  const isAll = head.isAll && evidence.isOnlyFile;
  const hasEnded =
    !isAll &&
    (await evidence.readOn(
      (other) => preambleOf({ options, first, columns: wanted }, other),
      (...rows) => inference.addRows(...rows),
    ));
  const columns = inference.columns((i) => isAll || (hasEnded && surveyed.has(i)));
  inference.close();

  const hasDates =
    columns.length === 0 || columns.some(({ type }) => type.kind === 'date' || type.kind === 'timestamp');
  for (const name of (['dateFormat', 'timeZone'] as const).filter((each) => !hasDates && options[each] !== undefined))
    note(`${option(name)} has no effect, since no column is declared as a date in ${option('types')}.`);

  const fields = members.map(String);
  const shape: Shape = arrays ? { kind: 'array', length: fields.length } : { kind: 'object', fields };
  const typeOf = ({ type, style }: CsvColumn) =>
    type.kind === 'float' && style.among === 'integers' ? TYPES.int64 : type;
  const types = columns.map(typeOf);
  const passesText = evidence.writesCells && options.keepText === true;
  const settings = { options, columns, arrays, first, maySurvey: !survey?.isLast, passesText };
  const isStrict = options.strict !== false;
  const texts = columns.flatMap(({ guess }, i) =>
    guess && guess.kind !== 'numbers' ? [[memberAt(settings, i), guess] as const] : [],
  );
  return {
    settings,
    inferredText: texts.map(([member]) => member),
    guesses: {
      members: columns.flatMap(({ guess }, i) => (guess ? memberAt(settings, i) : [])),
      spelled: new Map(texts.flatMap(([member, { spelled }]) => (spelled ? [[member, spelled]] : []))),
      examples: new Map(texts.map(([member, { examples }]) => [member, examples])),
      amounts: columns.flatMap(({ guess }, i) => (guess?.kind === 'amounts' && isStrict ? memberAt(settings, i) : [])),
      blank: columns.flatMap(({ guess }, i) =>
        guess?.kind === 'empty' && !guess.isWhole ? memberAt(settings, i) : [],
      ),
      doubts: (read, uses) => doubtsOf(settings, read, uses),
      respelt(member) {
        const [i] = indexesOf([member]);
        const guess = columns[i]?.guess;
        if (guess?.kind !== 'numbers' || !isStrict || !mayBeRespelt(guess.forms)) return undefined;
        const again = sampled([member]);
        again.close();
        const found = again.columns(() => false)[i].guess;
        return found?.kind === 'numbers' ? found.respelt : undefined;
      },
      placesIn(member) {
        const [i] = indexesOf([member]);
        const guess = columns[i]?.guess;
        if (guess?.kind !== 'numbers' || guess.forms === 0) return new Map();
        const again = sampled([member]);
        again.close();
        return again.placesIn(i);
      },
    },
    // An empty file has no columns to check a job's field names against.
    schema: columns.length === 0 ? null : { shape, types },
    dialect: {
      delimiter: dialect.grammar.delimiter,
      decimal: columns.find(({ type }) => type.kind === 'float' || type.kind === 'decimal')?.style.decimal ?? '.',
    },
  };
}

/** Rows of cells. Without `delimiter`, each file's is found from its header. */
export function csvSyntax(name: string, delimiter?: string): Syntax<CsvSettings, CsvFileSettings> {
  return {
    name,
    rules: CSV_RULES,
    loneCr: true,
    infersTypes: true,
    settle(options: CsvOptions, evidence) {
      if (delimiter === undefined || options.delimiter !== undefined) return settle(options, evidence);
      const found = delimiterInPlaceOf(delimiter, evidence.head, options);
      if (found) {
        const cure = `If it has one column, set ${option('delimiter', delimiter)}.`;
        evidence.note(`${evidence.head.path} is not ${name}, and is read with '${found}' between cells. ${cure}`);
      }
      return settle({ ...options, delimiter: found ?? delimiter }, evidence);
    },
    preamble: preambleOf,

    require: forScan,
    identify: identityOf,

    skipRecords({ heap, kernels }, fileSettings, at, stop, end) {
      const quote = quoteByte(fileSettings);
      // Up to the first quote, every line feed ends a row.
      const stretch = heap.bytes.subarray(at, stop - 1);
      const firstQuote = stretch.indexOf(quote);
      const from = at + stretch.subarray(0, firstQuote < 0 ? undefined : firstQuote).lastIndexOf(0x0a) + 1;
      return kernels.csvSkipRows(
        from,
        stop,
        end,
        fileSettings.delimiter.charCodeAt(0),
        quote,
        escapeByte(fileSettings),
      );
    },

    remarkOnLast({ width }, line) {
      if (width === 1 || !/^\W*((grand|sub) ?)?(totals?|sum|summe|gesamt|totaal|totale)\b[ :"]*[,;\t|]/i.test(line))
        return undefined;
      return `ends in what looks like a total, which is read as a row like any other: ${excerpt(line)}`;
    },

    parser: (arena, settings, members) => new CsvParser(arena, settings, members),
  };
}
