import {
  type AdaptiveDecision,
  type AdaptiveSettings,
  type ExchangeSizes,
  type NodeOf,
  nodesOf,
  type PhysicalNode,
  type Stage,
} from '@millrace/core';
import { total } from '../partitioned-input.ts';

export type Read = NodeOf<'read'>;

/** The stages that have not begun. */
export interface Waiting {
  writerOf(exchange: number): Stage | undefined;
  /** The stage that reads it, if nothing else needs it. */
  onlyReaderOf(exchange: number): Stage | undefined;
}

/** `fused` does the work of `writer` too, and has the id of the stage that was to read its output. */
export interface Fusion {
  readonly writer: Stage;
  readonly fused: Stage;
}

/** Looks at one `read`, in `stage`, of an exchange that has just been written. */
export type FusionRule = (
  stage: Stage,
  read: Read,
  sizes: ExchangeSizes,
  waiting: Waiting,
  settings: AdaptiveSettings,
) => Fusion | undefined;

/** A task runs a stage as nested calls, so fusing must not go on for ever. */
const MOST_NODES = 100;

export function bytesOf({ maps }: ExchangeSizes): number {
  return total(maps.map(({ bytes }) => total(Array.from(bytes))));
}

/**
 * Two stages can be fused if neither restricts the other, and retrying a task of the reader would repeat none of the
 * writer's effects.
 */
export function canFuse(writer: Stage, reader: Stage): boolean {
  const isFree = ({ pinned, maxLanes }: Stage) => pinned === undefined && maxLanes === undefined;
  return (
    !writer.effects && isFree(writer) && isFree(reader) && nodesOf([writer.root, reader.root]).length <= MOST_NODES
  );
}

/** Puts `replacement` in the place of the node `id`. */
export function replaced(node: PhysicalNode, id: number, replacement: PhysicalNode): PhysicalNode {
  if (node.id === id) return replacement;
  return { ...node, inputs: node.inputs.map((input) => replaced(input, id, replacement)) };
}

export function fuse(writer: Stage, reader: Stage, root: PhysicalNode, decision: AdaptiveDecision): Fusion {
  const functions = [...new Set([...writer.functions, ...reader.functions])];
  const decisions = [...(writer.decisions ?? []), ...(reader.decisions ?? []), decision];
  return { writer, fused: { ...reader, root, functions, decisions, combines: reader.combines || writer.combines } };
}
