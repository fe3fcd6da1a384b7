import type { ShuffleContext } from '@millrace/core';
import { Arena, Heap } from '@millrace/kernels';

let heap: Heap | undefined;

/** An arena under the caller's. Someone who uses this package alone has none, and gets a heap that is made once. */
export function openArena({ arena }: Pick<ShuffleContext, 'arena'> = {}): Arena {
  if (arena) return (arena as Arena).child();
  heap ??= new Heap();
  return new Arena(heap);
}
