// For millrace's other packages. Nothing here is promised to users: it may change in any release.
export { refuseArchiveInput, refuseArchiveOutput } from './archives.ts';
export { formatOfPath, formats } from './formats.ts';
export { witnessesAmong } from './reading/witnesses.ts';
export { badRowsBytes } from './writing/bad-rows.ts';
