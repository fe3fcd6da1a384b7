import { isMainThread } from 'node:worker_threads';
import { readText } from 'millrace';

export default (files) =>
  readText(files)
    .map(() => ({ isMainThread }))
    .distinct();
