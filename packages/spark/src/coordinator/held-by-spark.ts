import { MillraceError, type ShuffleFactory } from '@millrace/core';

function refuse(): never {
  throw new MillraceError('BAD_PLAN', "Only a task on Spark can use Spark's shuffle.");
}

/** Spark's shuffle as the coordinator sees it. Nothing is released early: Spark may need it to make a later one again. */
export const heldBySpark: ShuffleFactory = () => ({ writer: refuse, reader: refuse, release() {} });
