import { addToCounter, describeOperator, type LogicalNode, MillraceError, type Site } from '@millrace/core';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { badArgument, badCall, glimpse } from './arguments.ts';
import { callingNode } from './operators.ts';

/** The counter of the records that a schema turned down under `onBadRow: 'skip'`. */
const SKIPPED = 'rows skipped by schema';

function describeIssue({ path = [], message }: StandardSchemaV1.Issue): string {
  const steps = path.map((step) => String(typeof step === 'object' ? step.key : step));
  return steps.length === 0 ? message : `${steps.join('.')}: ${message}`;
}

/** The step after a source that checks each record against a Standard Schema, and passes on the schema's output. */
export function validatedNode(site: Site, source: LogicalNode, schema: unknown, skip: boolean): LogicalNode {
  const standard = (schema as Partial<StandardSchemaV1> | null)?.['~standard'];
  if (typeof standard?.validate !== 'function') {
    throw badArgument(site, 'a Standard Schema, such as one from Zod or Valibot, for schema', schema);
  }
  const operator = describeOperator(site);
  const paths = source.kind === 'source' && source.source.kind === 'files' ? source.source.paths : [];
  const origin = paths.slice(0, 3).join(', ') + (paths.length > 3 ? ' or another' : '');
  const validate = (record: unknown) => {
    const result = standard.validate(record);
    if (result instanceof Promise) {
      result.catch(() => {});
      throw badCall(site, 'has a schema that validates asynchronously. Leave it out here, and call it in mapAsync.');
    }
    if (result.issues === undefined) return [result.value];
    if (skip) {
      addToCounter(SKIPPED, 1);
      return [];
    }
    const message =
      `${operator} read a record in ${origin} that does not fit its schema (${result.issues.slice(0, 3).map(describeIssue).join('; ')}): ` +
      `${glimpse(record)}. Mend it, or pass onBadRow: 'skip'.`;
    throw new MillraceError('BAD_ROW', message, { operator });
  };
  return callingNode({ ...site, label: 'schema' }, 'flatMap', source, validate);
}
