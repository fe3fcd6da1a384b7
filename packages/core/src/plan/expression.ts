/** A function's meaning, in the subset of JavaScript that runs on columns. */
export type Expression = { readonly kind: 'parameter'; readonly index: number };
