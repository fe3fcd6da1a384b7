import { type Edit, MiB, type PlannedFunction, type Ref } from '@millrace/core';
import { type OperatorOf, selectorsOf } from '../operators.ts';
import { broadcast, forward, requireSingle } from '../rules/insert-exchanges.ts';
import { forwardedBy, keepProperties, keptByEdit, keptByFilter, NOTHING_KEPT } from '../rules/keep-properties.ts';
import type { Builder, Stream } from './builder.ts';

/** A set up to this size is gathered before `batch`, so that only its last array is short. */
const GATHERED_BATCH_BYTES = MiB;

type Step = OperatorOf<'map' | 'filter' | 'flatMap' | 'mapPartition'>;

export function lowerStep(builder: Builder, operator: Step, input: Stream, sets: readonly Stream[]): Stream {
  const { kind, broadcasts } = operator;
  const fn = builder.plan.functions.of(operator);
  const others = sets.map((set, at) => broadcast(builder, set, `every task gets it as '${broadcasts[at]}'`));
  const forwarded = kind === 'map' || kind === 'flatMap' ? forwardedBy(fn) : NOTHING_KEPT;
  const properties = keepProperties(
    input.properties,
    kind === 'filter' ? keptByFilter(fn, builder.inputRows()) : forwarded,
  );
  const copies = broadcasts.length > 0 && {
    broadcastCopies: builder.plan.functions.broadcastCopies(operator, broadcasts),
  };
  return builder.produce(
    input,
    { kind, fn, broadcasts, ...copies },
    { others, properties, reason: fn.derived && reasonFor(fn) },
  );
}

function reasonFor({ reads: [fields], derived }: PlannedFunction): string {
  return `${derived?.lenient ? 'what the filter implies' : 'a part of the filter'}, on ${fields?.join(', ')}`;
}

export function lowerProject(builder: Builder, operator: OperatorOf<'project'>, input: Stream): Stream {
  const { stream, part } = builder.select(input, selectorsOf(operator), builder.inputRows());
  const given = operator.edit;
  const edit: Edit<Ref> =
    given.kind === 'derive'
      ? { kind: 'derive', fields: given.fields.map(([name, value]) => [name, part(value).ref]) }
      : given;
  return builder.produce(
    stream,
    { kind: 'project', edit },
    { properties: keepProperties(input.properties, keptByEdit(edit)) },
  );
}

/** Operators that make new records within each task, and about whose output nothing is known. */
export function lowerOpaque(
  builder: Builder,
  operator: OperatorOf<'mapAsync' | 'pipe' | 'batch' | 'zipWithIndex'>,
  input: Stream,
): Stream {
  const on = (stream: Stream, physical: Parameters<Builder['produce']>[1]) =>
    builder.produce(stream, physical, { properties: keepProperties(stream.properties, NOTHING_KEPT) });
  switch (operator.kind) {
    case 'mapAsync': {
      const { functions } = builder.plan;
      const { kind, concurrency, retries, perSecond, timeout } = operator;
      const remember = operator.remember && {
        ...operator.remember,
        key: functions.planned(operator.remember.key, 'other'),
      };
      const onError =
        typeof operator.onError === 'string' ? operator.onError : functions.planned(operator.onError, 'onError');
      return on(input, {
        kind,
        fn: functions.of(operator),
        concurrency,
        retries,
        onError,
        perSecond,
        timeout,
        remember,
      });
    }
    case 'pipe':
      return on(input, { kind: 'pipe', command: operator.command, args: operator.args, how: operator.how });
    case 'batch': {
      const small = !input.properties.arranged && input.size.bytes <= GATHERED_BATCH_BYTES;
      const stream = small ? requireSingle(builder, input, { reason: 'so that only the last array is short' }) : input;
      return on(stream, { kind: 'batch', count: operator.count });
    }
    case 'zipWithIndex':
      return on(forward(builder, input, "a task's first index is the count of the rows before it"), {
        kind: 'zipWithIndex',
      });
  }
}
