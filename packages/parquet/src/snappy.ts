import { snappyCompressor } from 'hysnappy';

/** One instance of the compressor's WebAssembly serves the whole thread. */
export const compressSnappy: (bytes: Uint8Array) => Uint8Array = snappyCompressor();
