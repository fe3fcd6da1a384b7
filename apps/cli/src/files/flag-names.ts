/** The options that messages from the readers and writers name. */
const OPTIONS =
  'bom columns compression dateFormat decimal decimals delimiter encoding escape escapeFormulas fileColumn format header keepEmptyRows ' +
  'keepText maxColumns maxDepth maxRecordSize mode nonFinite nulls onBadRow partitionBy quote shortRows skip thousands timeZone trim types unionByName';
const MENTION = new RegExp(`\`(${OPTIONS.replaceAll(' ', '|')})(?:: ([^\`]+))?\``, 'g');

/** The flags that are not the option's name with dashes, by which side of the job the message is about. */
const RENAMED: Record<'input' | 'output', Record<string, string>> = {
  input: { format: 'from' },
  output: {
    format: 'to',
    types: 'out-types',
    dateFormat: 'out-date-format',
    timeZone: 'out-time-zone',
    delimiter: 'out-delimiter',
    decimal: 'out-decimal',
    header: 'out-header',
  },
};

/** Where the API was called from is inside this program, and means nothing to its user. */
const CALL_SITE = / at main\.cjs:\d+:\d+/g;

/** Puts a message from the engine in the terms of the command line: "`nulls: ['n/a']`" becomes "--nulls n/a". */
export function inFlagTerms(message: string, side: keyof typeof RENAMED = 'input'): string {
  return withoutCallSites(message).replace(MENTION, (_, option: string, value: string | undefined) => {
    const flag = RENAMED[side][option] ?? option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    if (value === undefined || value === 'true') return `--${flag}`;
    if (value === 'false') return `--no-${flag}`;
    if (option === 'onBadRow' && value.startsWith('{')) return '--bad-rows FILE';
    // A list of columns is the writer's option, which says what to write.
    return `--${option === 'columns' && value.startsWith('[') ? 'select' : flag} ${argumentOf(value)}`;
  });
}

export function withoutCallSites(text: string): string {
  return text.replace(CALL_SITE, '');
}

/** `{ zip: 'string', 'a b': 'date' }` becomes `'zip=string,a b=date'`, ready to be pasted into a shell. */
function argumentOf(literal: string): string {
  const isList = /^[[{]/.test(literal);
  const text = literal.replace(/'((?:[^'\\]|\\.)*)'|[[\]{}\s:]/g, (token, quoted: string | undefined) => {
    if (quoted === undefined) return token === ':' ? '=' : '';
    const item = quoted.replace(/\\(['\\])/g, '$1');
    return isList ? item.replaceAll(',', '\\,') : item;
  });
  return /^[\w./,=:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
