import type { Site } from '@millrace/core';

/** The end of a stack frame, `…/job.ts:6:12` or `…/job.ts?v=2:6:12)`, without the folders. */
const POSITION = /([^/\\(]+?)(?:\?[^:/\\]*)?:(\d+):(\d+)\)?$/;

/**
 * Names an operator by where the user called it. It must be called by the public method itself, since it takes the
 * second frame. It reads the formatted stack, not V8's call sites, because that is where source maps are applied.
 */
export function siteOf(call: string): Site {
  const trace: { stack?: unknown } = {};
  const limit = Error.stackTraceLimit;
  // `Reflect.set` does not throw where the intrinsics are frozen.
  Reflect.set(Error, 'stackTraceLimit', 2);
  Error.captureStackTrace(trace, siteOf);
  Reflect.set(Error, 'stackTraceLimit', limit);
  const frame = String(trace.stack).split('\n')[2] ?? '';
  const [, file, line, column] = POSITION.exec(frame.replace(/^\s*at (async )?/, '')) ?? [];
  if (file === undefined) return { call, at: '' };
  return { call, at: `${frame.includes('file://') ? decodeURIComponent(file) : file}:${line}:${column}` };
}
