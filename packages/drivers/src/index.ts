import type { Arena } from '@millrace/codec';
import type { Drivers } from '@millrace/core';

/** A driver for each kind of operator. */
export const drivers: Drivers<Arena> = {};
