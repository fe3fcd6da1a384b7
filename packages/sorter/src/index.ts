export { type ExternalSortOptions, externalSort } from './external-sort.ts';
