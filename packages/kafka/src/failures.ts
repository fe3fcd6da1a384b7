import type { KafkaTopic } from '@millrace/api';
import { type ErrorCode, isMillraceError, MillraceError } from '@millrace/core';
import { addressesOf } from './options.ts';

/** The client nests its errors, as causes and in lists. */
interface ClientError extends NodeJS.ErrnoException {
  readonly errors?: readonly unknown[];
  /** The name of the protocol's error code, where a broker gave one. */
  readonly apiId?: string;
  readonly canRetry?: boolean;
}

function flatten(error: unknown): ClientError[] {
  if (!(error instanceof Error)) return [];
  return [error, ...[error.cause, ...((error as ClientError).errors ?? [])].flatMap(flatten)];
}

export function brokerSaid(error: unknown, name: string): boolean {
  return flatten(error).some(({ apiId }) => apiId === name);
}

const hasCode = (error: unknown, wanted: string) => flatten(error).some(({ code }) => code === wanted);

/** Whether an error is transient: a broken connection, a timeout, or one that the protocol marks as retriable. */
export function mayPass(error: unknown): boolean {
  if (isMillraceError(error) || hasCode(error, 'PLT_KFK_AUTHENTICATION')) return false;
  return flatten(error).some(({ code, canRetry }) => canRetry || code === 'PLT_KFK_NETWORK');
}

function cureFor(error: unknown): [ErrorCode, string] {
  if (hasCode(error, 'PLT_KFK_AUTHENTICATION')) return ['IO_FAILED', 'Check `sasl`.'];
  if (hasCode(error, 'PLT_KFK_NETWORK')) {
    return ['IO_FAILED', 'Check that the brokers are up, and that `brokers`, `tls` and `sasl` are what they expect.'];
  }
  if (hasCode(error, 'PLT_KFK_UNSUPPORTED_COMPRESSION')) return ['UNSUPPORTED', 'zstd needs Node 22.15 or later.'];
  if (hasCode(error, 'PLT_KFK_UNSUPPORTED_API')) return ['UNSUPPORTED', 'The brokers must be Kafka 2.7 or later.'];
  if (brokerSaid(error, 'MESSAGE_TOO_LARGE')) return ['LIMIT_EXCEEDED', "Raise the topic's max.message.bytes."];
  if (brokerSaid(error, 'OFFSET_OUT_OF_RANGE')) {
    return ['INPUT_CHANGED', 'Records were deleted after the job began. Start later with `from`, or keep them longer.'];
  }
  const unknown = flatten(error).some(({ message }) => message.startsWith('Unknown topic'));
  return unknown ? ['FILE_NOT_FOUND', 'Check its name, or create it.'] : ['IO_FAILED', ''];
}

/**
 * Keeps only the message of the client's error, since the rest may hold a whole response or part of a SASL exchange.
 */
export function failed(action: string, target: KafkaTopic, error: unknown): MillraceError {
  if (isMillraceError(error)) return error;
  const causes = flatten(error).filter(({ errors, message }) => errors === undefined && message !== '');
  const reasons = [...new Set(causes.map(({ message }) => message.replace(/\.$/, '')))].join('; ');
  const brokers = addressesOf(target).map(({ host, port }) => `${host}:${port}`);
  const [code, cure] = cureFor(error);
  const message = `Cannot ${action} the Kafka topic '${target.topic}' at ${brokers.join(', ')}: ${reasons}. ${cure}`;
  return new MillraceError(code, message.trimEnd());
}
