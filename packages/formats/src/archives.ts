import { MillraceError } from '@millrace/core';

/**
 * The archive formats that millrace refuses: their magic bytes, their extensions, and the commands that handle them.
 */
const ARCHIVES = [
  {
    name: 'bzip2',
    ending: /\.bz2$/i,
    start: [...'123456789'].map((level) => `BZh${level}1AY&SY`),
    unpack: 'bzip2 -dc',
    pack: 'bzip2',
  },
  { name: 'xz', ending: /\.(xz|lzma)$/i, start: ['\xfd7zXZ'], unpack: 'xz -dc', pack: 'xz' },
  { name: 'zip', ending: /\.zip$/i, start: ['PK\x03\x04'], unpack: 'unzip -p', pack: 'zip' },
  { name: 'LZ4', ending: /\.lz4$/i, start: ['\x04"M\x18'], unpack: 'lz4 -dc', pack: 'lz4' },
  { name: 'Brotli', ending: /\.br$/i, start: [], unpack: 'brotli -dc', pack: 'brotli' },
];

function inShell(path: string): string {
  return /^[\w./=+-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}

/** The format in a name such as `sales.csv.bz2`, for a command line. */
function innerFormat(path: string): string {
  const [, extension = 'csv'] = /\.(csv|tsv|jsonl|ndjson|json|txt|log)\.\w+$/i.exec(path) ?? [];
  return { ndjson: 'jsonl', txt: 'text', log: 'text' }[extension.toLowerCase()] ?? extension.toLowerCase();
}

/** Refuses to read an archive, which is known by its first bytes if they are given, and otherwise by its name. */
export function refuseArchiveInput(path: string, first?: string): void {
  const archive = ARCHIVES.find(({ ending, start }) =>
    first === undefined ? ending.test(path) : start.some((magic) => first.startsWith(magic)),
  );
  if (!archive) return;
  const pipe = `${archive.unpack} ${path === '-' ? 'FILE' : inShell(path)} | millrace convert --from ${innerFormat(path)}`;
  const spreadsheet = archive.name === 'zip' ? ' or a spreadsheet. If it is a spreadsheet, save it as CSV' : '';
  const message = `${path === '-' ? 'Standard input' : path} is not text, but a ${archive.name} archive${spreadsheet}. Unpack an archive into a pipe, as in: ${pipe}`;
  throw new MillraceError('BAD_ENCODING', message, { file: path, line: 1 });
}

/** Refuses to write plain bytes under a name that promises compressed ones. `compresses` is true of the text formats. */
export function refuseArchiveOutput(path: string, format: string, compresses: boolean): void {
  const archive = ARCHIVES.find(({ ending }) => ending.test(path));
  if (archive) {
    const pipe = `millrace convert FILE --to ${format} | ${archive.pack} > ${inShell(path)}`;
    const message = `${path} is named as a ${archive.name} archive, which millrace does not write. End the name in .gz or .zst, or use a pipe, as in: ${pipe}`;
    throw new MillraceError('BAD_OPTION', message, { file: path });
  }
  if (!compresses && /\.(gz|zst)$/i.test(path)) {
    const message = `${path} is named as a compressed file, but ${format} is not compressed as a whole. Leave that ending out.`;
    throw new MillraceError('BAD_OPTION', message, { file: path });
  }
}
