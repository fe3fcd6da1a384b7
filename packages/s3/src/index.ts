export { s3FileSystem } from './file-system.ts';
