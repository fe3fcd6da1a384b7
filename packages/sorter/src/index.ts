export { type ExternalSortOptions, externalSort } from './external-sort.ts';
export { sorters } from './sorters.ts';
