import { type DataType, describeType, isDate, jsonText } from '@millrace/core';

const LONGEST_SHOWN = 60;

/** Thrown for a value that a type cannot hold. The catcher puts the field's name before the message. */
export class Misfit extends Error {
  /** Where it lies within the column's values, such as `.address.zip`. */
  path = '';

  static of(value: unknown, type: DataType): Misfit {
    if (isDate(value) && Number.isNaN(value.getTime())) return new Misfit('has an invalid date');
    const text = typeof value === 'number' ? String(value) : jsonText(value);
    const shown = text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text;
    return new Misfit(`has the value ${shown}, which the type ${describeType(type)} cannot hold`);
  }

  /** Runs `work` on a field of a struct, and adds its name to the path of any misfit. */
  static inField<Result>(name: string, work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      if (error instanceof Misfit) error.path = `.${name}${error.path}`;
      throw error;
    }
  }
}
