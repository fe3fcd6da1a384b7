/** A user's module in a form that any thread can import, wherever the file is and whatever is installed beside it. */
export interface CompiledModule {
  /** For messages. */
  readonly path: string;
  /** A `data:` URL, so there is no file to clean up, and every thread runs the same code even if the source changes. */
  readonly url: string;
  readonly hasSourceMap: boolean;
}

export function importCompiled({ url, hasSourceMap }: CompiledModule): Promise<{ default?: unknown }> {
  if (hasSourceMap) process.setSourceMapsEnabled(true);
  return import(url);
}
