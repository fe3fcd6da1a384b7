import { Arena } from '@millrace/columns';
import type { MemoryManager, Sorter, SpillFile, Workspace } from '@millrace/core';
import { CheckedSpillFile } from './checked-spill-file.ts';
import type { Environment, Storage } from './environment.ts';

interface Closable {
  close(): void;
}

export interface OwnedWorkspace extends Workspace<Arena>, Closable {}

/** Wraps the thread's `memory`, to report spilled bytes to `onSpill`, and each reservation and spill file to `own`. */
export function watchedMemory(
  { memory, heap }: Storage,
  onSpill: (bytes: number) => void,
  own: (resource: Closable) => () => void = (resource) => () => resource.close(),
): MemoryManager {
  return {
    share: memory.share,
    pageSize: memory.pageSize,
    view: (page) => memory.view(page),
    free: (page) => memory.free(page),
    tempPath: () => memory.tempPath(),
    countSpill(bytes) {
      memory.countSpill(bytes);
      onSpill(bytes);
    },
    reserve(name) {
      const reservation = memory.reserve(name);
      return {
        resize: (bytes) => reservation.resize(bytes),
        page: (leaveRoom) => reservation.page(leaveRoom),
        close: own(reservation),
      };
    },
    spillFile(): SpillFile {
      const file = new CheckedSpillFile(memory.spillFile(), heap);
      return {
        get size() {
          return file.size;
        },
        append(bytes) {
          onSpill(bytes.length);
          return file.append(bytes);
        },
        read: (into, position) => file.read(into, position),
        close: own(file),
      };
    },
  };
}

/** Whatever is taken through a workspace goes back when it closes, so a driver needs no clean-up of its own. */
export function openWorkspace(environment: Environment, onSpill: (bytes: number) => void = () => {}): OwnedWorkspace {
  const arena = new Arena(environment.heap);
  const open = new Set<Closable>();
  const own = (resource: Closable) => {
    open.add(resource);
    return () => {
      if (open.delete(resource)) resource.close();
    };
  };
  const memory = watchedMemory(environment, onSpill, own);
  return {
    arena,
    memory,
    sorter(): Sorter {
      const room = arena.child();
      const sorter = environment.sorter({ memory, arena: room });
      const close = () => {
        sorter.close();
        room.close();
      };
      return { add: (...rows) => sorter.add(...rows), next: () => sorter.next(), close: own({ close }) };
    },
    close() {
      for (const resource of open) if (open.delete(resource)) resource.close();
      arena.close();
    },
  };
}
