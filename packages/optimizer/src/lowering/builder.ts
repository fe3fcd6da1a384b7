import {
  type CustomPartitioner,
  inputOf,
  type Member,
  narrowSchema,
  type PhysicalNode,
  type PhysicalOperator,
  type PlannedFunction,
  placeOf,
  type Schema,
  type Selector,
  type SourceFacts,
  type Spelling,
  type UserFunction,
} from '@millrace/core';
import { type RowType, schemaOf } from '../analysis/columns.ts';
import type { FunctionCatalog } from '../analysis/function-catalog.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import { rowWidth, type Size, type Sizes } from '../analysis/sizes.ts';
import type { UnseenFields } from '../analysis/unseen-fields.ts';
import type { Premises } from '../checks/premises.ts';
import type { Operator } from '../operators.ts';
import type { Needs } from '../rules/prune-columns.ts';
import type { OptimizerSettings } from '../settings.ts';
import { NO_PROPERTIES, type Part, type PhysicalProperties, termOf } from './properties.ts';

/** A physical node, with what the planner knows about its output. */
export interface Stream {
  readonly node: PhysicalNode;
  readonly properties: PhysicalProperties;
  readonly size: Size;
  readonly slots: number;
  /** The loops whose rounds change it. */
  readonly loops: readonly number[];
  /** Its records may hold more than these, which are all that is read later. */
  readonly pruneTo?: readonly Member[];
  /** For a delta loop's solution: the log that it is read from, and the key that the log is hashed by. */
  readonly log?: { readonly stream: Stream; readonly selectors: readonly Selector[]; readonly key: readonly Part[] };
}

/** What all of a plan's operators are lowered with. */
export interface Planning {
  readonly settings: OptimizerSettings;
  readonly functions: FunctionCatalog;
  readonly types: RowTypes;
  readonly unseen: UnseenFields;
  readonly premises: Premises;
  readonly sizes: Sizes;
  readonly needs: ReadonlyMap<Operator, Needs>;
  readonly readers: ReadonlyMap<Operator, readonly Operator[]>;
  readonly sinks: ReadonlySet<Operator>;
  /** By the ids of nodes: those whose tasks must not be merged if their output is stored. */
  readonly rigid: Set<number>;
  /** By the ids of scans: those that can be sampled, and those that may be read twice. */
  readonly seekable: Set<number>;
  readonly rereadable: Set<number>;
  /** By the ids of scans: their sources, and the field by which any is to be split. */
  readonly scanned: Map<number, SourceFacts>;
  readonly clustered: Map<number, string>;
  newId(): number;
}

type Changes = Partial<Omit<Stream, 'node' | 'log' | 'loops'>> & {
  reason?: string;
  others?: readonly Stream[];
  schema?: Schema;
};

/** Makes the physical nodes of one logical operator. */
export class Builder {
  readonly plan: Planning;
  readonly operator: Operator;

  constructor(plan: Planning, operator: Operator) {
    this.plan = plan;
    this.operator = operator;
  }

  /** The size of the operator's output, with only the members that are needed. */
  get size(): Size {
    const size = this.plan.sizes.of(this.operator);
    const needs = this.plan.needs.get(this.operator);
    if (!needs) return size;
    const rows = this.plan.types.of(this.operator);
    const all = rowWidth(rows);
    return { ...size, bytes: size.bytes * (all > 0 ? Math.max(1, rowWidth(rows, needs)) / all : 0.5) };
  }

  /** The schema of the operator's output, with only the members that are needed. */
  get schema(): Schema {
    return narrowSchema(schemaOf(this.plan.types.of(this.operator)), this.plan.needs.get(this.operator));
  }

  /** What later operators may count on. Without optimizing, each arranges its input afresh. */
  propertiesOf(stream: Stream): PhysicalProperties {
    return this.plan.settings.optimize ? stream.properties : NO_PROPERTIES;
  }

  inputRows(input = 0): RowType {
    return this.plan.types.of(inputOf(this.operator, input));
  }

  /** Puts a node on top of a stream. What `changes` does not mention stays as it is. */
  add(input: Stream, operator: PhysicalOperator, { reason, others = [], ...changes }: Changes = {}): Stream {
    const { properties, size, slots, pruneTo, schema } = { ...input, schema: input.node.schema, ...changes };
    const inputs = [input, ...others].map((stream) => stream.node);
    const loops = new Set([input, ...others].flatMap((stream) => stream.loops));
    if (operator.kind === 'variable') loops.add(operator.loop);
    if (operator.kind === 'loop') loops.delete(operator.loop);
    return {
      ...this.#make({ ...operator, schema }, inputs, properties, size, reason),
      slots,
      pruneTo,
      loops: [...loops],
    };
  }

  /** The same for a node that makes the operator's output, out of new records without slots. */
  produce(input: Stream, operator: PhysicalOperator, changes: Changes & { properties: PhysicalProperties }): Stream {
    return this.add(input, operator, {
      size: this.size,
      schema: this.schema,
      slots: 0,
      pruneTo: undefined,
      ...changes,
    });
  }

  leaf(operator: PhysicalOperator, reason: string): Stream {
    return this.#make({ ...operator, schema: this.schema }, [], NO_PROPERTIES, this.size, reason);
  }

  /**
   * Calls the functions among `selectors`, each once, into slots. `part` then says where a selector's value is. A
   * function that only reads a field that every record has is that field.
   */
  select(input: Stream, selectors: readonly Selector[], rows: RowType) {
    const { functions, types, settings } = this.plan;
    const fns: PlannedFunction[] = [];
    const calls = new Map<UserFunction, Part & { ref: { kind: 'slot' } }>();
    const call = (given: UserFunction) => {
      let made = calls.get(given);
      if (!made) {
        const fn = functions.planned(given, 'selector');
        const term = fn.pure ? `function ${fn.id}` : `call ${this.plan.newId()}`;
        made = { term, ref: { kind: 'slot', slot: fns.push(fn) - 1 } };
        calls.set(given, made);
      }
      return made;
    };
    const part = (selector: Selector): Part => {
      if (selector.kind === 'function' && selector.parsed) {
        const { term, ref } = call(selector.fn);
        return { term: parsedTerm(term, selector.parsed), ref: { ...ref, parsed: selector.parsed } };
      }
      const readsField = selector.kind !== 'function' || (settings.optimize && settings.compile);
      const member = readsField ? types.memberSelected(rows, selector) : undefined;
      if (member !== undefined) return { term: termOf(member), ref: placeOf(member) };
      if (selector.kind === 'parsed')
        return {
          term: parsedTerm(selector.member === null ? 'record' : termOf(selector.member), selector),
          ref: selector,
        };
      return selector.kind === 'function' ? call(selector.fn) : { term: selector.kind, ref: selector };
    };
    for (const selector of selectors) part(selector);
    return { part, stream: fns.length > 0 ? this.add(input, { kind: 'evaluate', fns }, { slots: fns.length }) : input };
  }

  /** Drops the members that nothing reads any more. This is for where records are about to be copied. */
  prune(stream: Stream): Stream {
    if (!stream.pruneTo) return stream;
    const schema = stream.node.schema && narrowSchema(stream.node.schema, stream.pruneTo);
    return this.add(stream, { kind: 'prune', members: stream.pruneTo }, { pruneTo: undefined, schema });
  }

  dropSlots(stream: Stream): Stream {
    return stream.slots === 0 ? stream : this.add(stream, { kind: 'evaluate', fns: [] }, { slots: 0 });
  }

  partitioner(given: CustomPartitioner<UserFunction>): CustomPartitioner<PlannedFunction> {
    return 'fn' in given ? { fn: this.plan.functions.planned(given.fn, 'other') } : given;
  }

  #make(
    operator: PhysicalOperator & { schema?: Schema },
    inputs: PhysicalNode[],
    properties: PhysicalProperties,
    size: Size,
    reason?: string,
  ): Stream {
    const id = this.plan.newId();
    if (properties.arranged || properties.order.length > 0) this.plan.rigid.add(id);
    const estimate = {
      rows: Math.ceil(size.rows),
      bytes: Math.ceil(size.bytes),
      ...(size.guessed && { guessed: true }),
    };
    const node = { ...operator, id, site: this.operator.site, inputs, estimate, ...(reason && { reason }) };
    return { node, properties, size, slots: 0, loops: [] };
  }
}

const parsedTerm = (term: string, { like }: Spelling) => `parsed${like === undefined ? '' : ` like ${like}`} ${term}`;
