import type { Connector } from '@millrace/core';
import { named } from './parts.ts';

/** Only a job that uses one loads it. */
const CONNECTORS: Readonly<Record<string, () => Promise<Connector>>> = {
  kafka: async () => (await import('@millrace/kafka')).kafka,
};

export function loadConnector(name: string): Promise<Connector> {
  return named(CONNECTORS, name, 'connector')();
}

/** The name under which a connector's reader is registered. It cannot clash with a format's. */
export const readerName = (connector: string): string => `(${connector})`;

export function connectorReading(reader: string): string | undefined {
  return Object.keys(CONNECTORS).find((name) => readerName(name) === reader);
}
