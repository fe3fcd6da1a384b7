import { type Member, MillraceError } from '@millrace/core';

/** Deeper than any real record, and shallow enough for the stack. It also catches a record that contains itself. */
export const MOST_NESTING = 1000;

/**
 * Thrown for a value that cannot be encoded. Each enclosing container adds its member, and `from` makes the message.
 */
export class Unstorable extends Error {
  readonly path: Member[] = [];

  static of(value: unknown): Unstorable {
    if (typeof value !== 'object') return new Unstorable(value === undefined ? 'undefined' : `a ${typeof value}`);
    return new Unstorable(`an instance of ${value?.constructor?.name || 'a class'}`);
  }

  static tooDeep(): Unstorable {
    return new Unstorable(`nested more than ${MOST_NESTING} deep, or contains itself`);
  }

  static within(error: unknown, member: Member | undefined): unknown {
    if (error instanceof Unstorable && member !== undefined) error.path.unshift(member);
    return error;
  }

  /** `error` as the user should see it. */
  static from(error: unknown, operator: string): unknown {
    if (!(error instanceof Unstorable)) return error;
    const column = error.path.slice(0, 8).join('.');
    const what = column === '' ? 'a value that is' : `a record whose field '${column}' is`;
    const cure =
      error.message === 'an instance of Promise'
        ? 'For an async function, use mapAsync.'
        : 'Use null, booleans, numbers, bigints, strings, Date, typed arrays, and arrays, plain objects, Map and Set of them.';
    return new MillraceError(
      'BAD_VALUE',
      `${operator} gave ${what} ${error.message}, which cannot be stored. ${cure}`,
      {
        operator,
        column: column || undefined,
      },
    );
  }
}
