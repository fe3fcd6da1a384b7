// A closure is held on the calling thread. A function made from text captures nothing, so the engine can read it,
// compile it and send it to the workers.

export function functionFrom<Made>(source: string): Made {
  return new Function(`'use strict'; return ${source}`)();
}

/** `(record) => body(record, constants)`. `body` may use only its parameters and built-ins. */
export function withConstants<In, Constants, Out>(
  body: (record: In, constants: Constants) => Out,
  constants: Constants,
) {
  return functionFrom<(record: In) => Out>(`(record) => (${body})(record, ${JSON.stringify(constants)})`);
}
