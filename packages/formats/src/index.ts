export { type FormatName, formatOfPath, formats } from './formats.ts';
