import type { OperatorOutline, StageOutline } from '@millrace/engine/internal';
import { wrap } from './lettering.ts';

export const BOX_WIDTH = 236;
export const LINE = 15;
const PORT_WIDTH = 118;
const GAP_X = 16;
/** Room for a line with its count of rows. */
export const GAP_Y = 24;
/** Of a longer run of operators, the middle is left out. */
const LONGEST_RUN = 14;

/** An operator's box, with all that feeds it drawn above. A `read` has no box: it is where a line enters the stage. */
export interface Branch {
  readonly operator: OperatorOutline;
  readonly title: readonly string[];
  readonly notes: readonly string[];
  readonly inputs: readonly Branch[];
  /** Which of a join's inputs it is. */
  readonly side?: string;
  readonly boxHeight: number;
  readonly width: number;
  readonly height: number;
}

/** A branch, with the middle of its box's top edge. */
export interface Placed {
  readonly branch: Branch;
  readonly x: number;
  readonly y: number;
  readonly inputs: readonly Placed[];
}

/** Measures a stage's operators. The one that `failed` is never left out. */
export function measureTree({ operators }: StageOutline, failed: number | undefined): Branch {
  const byId = new Map(operators.map((operator) => [operator.id, operator]));
  const operatorOf = (id: number) => byId.get(id) as OperatorOutline;

  function measure(top: OperatorOutline): Branch {
    const run = [top];
    while (run[run.length - 1].inputs.length === 1) run.push(operatorOf(run[run.length - 1].inputs[0]));
    const [first, ...rest] = shortened(run.reverse(), failed);
    const sides = ['join', 'coGroup', 'cross'].includes(first.name) ? ['left', 'right'] : [];
    const inputs = first.inputs.map((id, i) => ({ ...measure(operatorOf(id)), side: sides[i] }));
    return rest.reduce((above, operator) => branchOf(operator, [above]), branchOf(first, inputs));
  }
  return measure(operators[operators.length - 1]);
}

function shortened(run: readonly OperatorOutline[], failed: number | undefined): readonly OperatorOutline[] {
  if (run.length <= LONGEST_RUN) return run;
  const kept: OperatorOutline[] = [];
  let hidden = 0;
  for (const [i, operator] of run.entries()) {
    if (i >= 5 && i < run.length - 5 && operator.id !== failed) {
      const more = { ...operator, detail: `… ${++hidden} more`, operator: '', notCompiled: undefined };
      kept.splice(hidden === 1 ? kept.length : -1, 1, more);
    } else {
      hidden = 0;
      kept.push(operator);
    }
  }
  return kept;
}

function branchOf(operator: OperatorOutline, inputs: readonly Branch[]): Branch {
  if (operator.exchange !== undefined) {
    return { operator, title: [], notes: [], inputs, boxHeight: 0, width: PORT_WIDTH, height: 0 };
  }
  const room = BOX_WIDTH - 16;
  const { source, detail } = operator;
  const title = wrap(source ? source.description.replace(/^.*\/(?=[^/ ])/, '') : detail, 12.5, room, 3);
  const notes = [
    ...(source && detail !== 'source' ? wrap(detail.replace(/^source (of )?/, ''), 11, room, 2) : []),
    ...(operator.operator === '' ? [] : wrap(operator.operator, 11, room, 2)),
  ];
  const boxHeight = (title.length + notes.length + (operator.notCompiled === undefined ? 0 : 1)) * LINE + 10;
  const above = inputs.reduce((most, { height }) => Math.max(most, height + GAP_Y), 0);
  const bend = inputs.length > 1 ? GAP_Y / 2 : 0;
  const width = Math.max(BOX_WIDTH, spanOf(inputs));
  return { operator, title, notes, inputs, boxHeight, width, height: above + bend + boxHeight };
}

function spanOf(branches: readonly Branch[]): number {
  return branches.reduce((sum, { width }) => sum + width + GAP_X, -GAP_X);
}

/** Sets a branch on `bottom`. Inputs go in the order of what feeds them from outside, so that no lines cross. */
export function placeTree(branch: Branch, x: number, bottom: number, feederX: (exchange: number) => number): Placed {
  const pull = (input: Branch): number | undefined =>
    input.operator.exchange === undefined
      ? input.inputs.map(pull).find((found) => found !== undefined)
      : feederX(input.operator.exchange);
  const fed = branch.inputs
    .filter((input) => pull(input) !== undefined)
    .sort((a, b) => (pull(a) ?? 0) - (pull(b) ?? 0));
  const y = bottom - branch.boxHeight;
  const gap = branch.inputs.length > 1 ? GAP_Y * 1.5 : GAP_Y;
  let left = x - spanOf(branch.inputs) / 2;
  const inputs = branch.inputs.map((given) => {
    const input = pull(given) === undefined ? given : (fed.shift() as Branch);
    left += input.width + GAP_X;
    return placeTree(input, left - GAP_X - input.width / 2, y - gap, feederX);
  });
  return { branch, x, y, inputs };
}
