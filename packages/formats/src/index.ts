export { matchColumn } from './csv/column-names.ts';
export { type FormatName, formatOfPath, formats } from './formats.ts';
