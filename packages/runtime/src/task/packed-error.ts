import { isError, isMillraceError, MillraceError } from '@millrace/core';

/** Cloning an error would lose its name, its code and its other fields. */
export type PackedError =
  | { readonly thrown: unknown }
  | {
      readonly name: string;
      readonly message: string;
      readonly stack?: string;
      readonly fields: object;
      readonly cause?: PackedError;
    };

const DEEPEST_CAUSE = 8;
const BUILT_IN = [TypeError, RangeError, SyntaxError, ReferenceError, URIError];

function cloneable(value: unknown): boolean {
  try {
    structuredClone(value);
    return true;
  } catch {
    return false;
  }
}

/** Whatever was thrown, as data that can go to another thread or process. */
export function packError(error: unknown, depth = 0): PackedError {
  if (!isError(error)) return { thrown: cloneable(error) ? error : Object.prototype.toString.call(error) };
  const { name, message, stack, cause } = error;
  const fields = Object.fromEntries(
    Object.entries(error).filter(([key, value]) => key !== 'cause' && cloneable(value)),
  );
  const deeper = cause !== undefined && depth < DEEPEST_CAUSE;
  return {
    name: String(name),
    message: String(message),
    stack,
    fields,
    cause: deeper ? packError(cause, depth + 1) : undefined,
  };
}

/** An error like the one that was packed, with its class, fields, stack and causes. */
export function unpackError(packed: PackedError): unknown {
  if ('thrown' in packed) return packed.thrown;
  const { name, message, stack, fields } = packed;
  const options = packed.cause && { cause: unpackError(packed.cause) };
  const error = new (BUILT_IN.find((kind) => kind.name === name) ?? Error)(message, options);
  Object.assign(error, fields, { stack }, error.name === name ? {} : { name });
  return isMillraceError(error) ? Object.setPrototypeOf(error, MillraceError.prototype) : error;
}
