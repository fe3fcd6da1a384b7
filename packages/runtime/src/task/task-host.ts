import { Arena } from '@millrace/codec';
import { MillraceError, type ShuffleManager, type Workspace } from '@millrace/core';
import type { Environment } from './environment.ts';
import type { ParcelId } from './task.ts';
import { type OwnedWorkspace, openWorkspace, watchedMemory } from './workspace.ts';

interface Kept {
  readonly workspace: OwnedWorkspace;
  readonly value: Promise<unknown>;
}

/** What one thread holds for one job from task to task. It runs one task at a time. */
export class TaskHost {
  readonly environment: Environment;
  /** Running totals, which a task reads before and after. */
  readonly spilled = { operators: 0, shuffles: 0 };
  readonly #parcels = new Map<ParcelId, unknown>();
  readonly #kept = new Map<ParcelId, Map<string, Kept>>();
  readonly #arena: Arena;
  readonly #shuffles = new Map<string, ShuffleManager>();

  constructor(environment: Environment) {
    this.environment = environment;
    this.#arena = new Arena(environment.heap);
  }

  receive(id: ParcelId, value: unknown): void {
    this.#parcels.set(id, value);
  }

  parcel<T>(id: ParcelId): T {
    if (!this.#parcels.has(id))
      throw new MillraceError('BAD_PLAN', `A task needs parcel ${id}, which it was not sent.`);
    return this.#parcels.get(id) as T;
  }

  drop(id: ParcelId): void {
    this.#parcels.delete(id);
    this.forgetKept(id);
  }

  shuffle(name: string): ShuffleManager {
    let manager = this.#shuffles.get(name);
    if (!manager) {
      const memory = watchedMemory(this.environment, (bytes) => {
        this.spilled.shuffles += bytes;
      });
      manager = this.environment.shuffle(name)({ memory, compress: this.environment.compress, arena: this.#arena });
      this.#shuffles.set(name, manager);
    }
    return manager;
  }

  workspace(): OwnedWorkspace {
    return openWorkspace(this.environment, (bytes) => {
      this.spilled.operators += bytes;
    });
  }

  /** Makes a value once, in a workspace that lasts until `parcel` is dropped. */
  keep<T>(parcel: ParcelId, name: string, make: (workspace: Workspace<Arena>) => Promise<T>): Promise<T> {
    const byName = this.#kept.get(parcel) ?? new Map<string, Kept>();
    this.#kept.set(parcel, byName);
    let kept = byName.get(name);
    if (!kept) {
      const workspace = this.workspace();
      kept = { workspace, value: (async () => make(workspace))() };
      byName.set(name, kept);
    }
    return kept.value as Promise<T>;
  }

  forgetKept(parcel: ParcelId): void {
    for (const { workspace } of this.#kept.get(parcel)?.values() ?? []) workspace.close();
    this.#kept.delete(parcel);
  }

  close(): void {
    for (const parcel of this.#kept.keys()) this.forgetKept(parcel);
    this.#parcels.clear();
    this.#arena.close();
  }
}
