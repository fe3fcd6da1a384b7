import type { Report } from '@millrace/engine';
import { formatSize, type StageOutline } from '@millrace/engine/internal';
import { counted, duration, rounded } from '../figures.ts';
import { clip, wrap } from './lettering.ts';
import { type Markup, markup } from './markup.ts';
import { BOX_WIDTH, type Branch, GAP_Y, LINE, measureTree, type Placed, placeTree } from './operator-tree.ts';

const HEAD = 26;
const MARGIN = 16;
/** An estimate is shown where the real count is this many times larger or smaller. */
const FAR_OFF = 2;

const withInputs = (placed: Placed): Placed[] => [...placed.inputs.flatMap(withInputs), placed];

/** One stage: its name on top, its operators from the top down, and at its foot the exchange or the output. */
export class StageCard {
  readonly width: number;
  readonly height: number;
  readonly #stage: StageOutline;
  readonly #report: Report | undefined;
  readonly #counts: ReadonlyMap<number, Report['stages'][number]['operators'][number]>;
  readonly #tree: Branch;
  readonly #foot: { title: string[]; note: string; hint: string; height: number };

  constructor(stage: StageOutline, report: Report | undefined) {
    this.#stage = stage;
    this.#report = report;
    this.#counts = new Map(this.#measured?.operators.map((operator) => [operator.id, operator]));
    this.#tree = measureTree(stage, report?.failure?.operator);
    this.width = Math.max(BOX_WIDTH, this.#tree.width) + 2 * MARGIN;
    const { title, note, hint } = this.#destination();
    const lines = wrap(title, 12.5, this.width - 24, 3);
    this.#foot = { title: lines, note, hint, height: (lines.length + (note === '' ? 0 : 1)) * LINE + 12 };
    const startsWithLine = stage.reads.length > 0 && !stage.operators.some(({ source }) => source);
    this.height = HEAD + (startsWithLine ? 4 : 14) + this.#tree.height + GAP_Y + 4 + this.#foot.height;
  }

  get #measured() {
    return this.#report?.stages.find(({ id }) => id === this.#stage.id);
  }

  /** Draws it with its top left corner at `x`, `y`, and says where each exchange that it reads comes in. */
  draw(x: number, y: number, feederX: (exchange: number) => number) {
    const { width, height } = this;
    const { id, pinned, output } = this.#stage;
    const foot = height - this.#foot.height;
    const root = placeTree(this.#tree, width / 2, foot - GAP_Y - 4, feederX);
    const all = withInputs(root);
    const ports = all.flatMap(({ branch: { operator }, x: at }) =>
      operator.exchange === undefined ? [] : [{ exchange: operator.exchange, x: x + at }],
    );
    const measured = this.#measured;
    const failure = this.#report?.failure;
    const facts = measured
      ? `${duration(measured.wallMs)} · ${counted(measured.tasks, 'task', rounded)}`
      : this.#report && 'did not run';
    const state = failure?.stage === id ? ' failed' : this.#report && !measured ? ' unrun' : '';
    const place = pinned !== undefined && markup`<tspan class="warning"> · calling thread</tspan>`;
    const picture = markup`<g class="stage${state}" transform="translate(${x} ${y})">
      <rect class="card" width="${width}" height="${height}" rx="8"/>
      ${this.#chains(all)}
      ${all.map((placed) => placed.inputs.map((input, i, { length }) => this.#line(input, arrivalX(placed, input, i, length), placed.y)))}
      ${this.#line(root, root.x, foot)}
      ${all.filter(({ branch }) => branch.boxHeight > 0).map((placed) => this.#box(placed))}
      <g><title>${pinned ?? this.#stage.flow}</title>
        <path class="head" d="M0 ${HEAD}V8q0-8 8-8H${width - 8}q8 0 8 8V${HEAD}z"/>
        <text class="name" x="10" y="17.5">Stage ${id}${place}</text>
        <text class="note end" x="${width - 10}" y="17.5">${place && measured ? duration(measured.wallMs) : facts}</text></g>
      <g class="${output.kind}"><title>${this.#foot.hint}</title>
        <path class="foot" d="M0 ${foot}H${width}V${height - 8}q0 8-8 8H8q-8 0-8-8z"/>
        ${lines(this.#foot.title, [clip(this.#foot.note, 11, width - 20)], width / 2, foot + 1)}</g>
      <rect class="rim" width="${width}" height="${height}" rx="8"/></g>`;
    return { picture, ports };
  }

  #destination(): { title: string; note: string; hint: string } {
    const { output } = this.#stage;
    if (output.kind === 'sink') {
      const { path, bytes = 0 } = this.#report?.outputs[output.sink] ?? {};
      const title = path === '-' ? 'standard output' : (path ?? 'result');
      return { title: title.replace(/^.*\/(?=.)/, ''), note: bytes > 0 ? formatSize(bytes) : '', hint: title };
    }
    const written = this.#report?.exchanges.find(({ id }) => id === output.id);
    const shuffle = written?.shuffle ?? output.shuffle?.name;
    const notes = [`#${output.id}`, shuffle && `${shuffle} shuffle`, written && formatSize(written.bytesWritten)];
    const hint = [output.detail, output.shuffle?.reason].filter(Boolean).join('\n');
    return { title: output.detail, note: notes.filter(Boolean).join(' · '), hint };
  }

  /** A frame around each run of steps that are fused into one loop. */
  #chains(all: readonly Placed[]): Markup[] {
    const ids = new Set(all.flatMap(({ branch }) => branch.operator.chain ?? []));
    return [...ids].flatMap((id) => {
      const steps = all.filter(({ branch }) => branch.operator.chain === id);
      const [first, last] = [steps[0], steps[steps.length - 1]];
      if (first === last) return [];
      const [left, right] = [Math.min(first.x, last.x), Math.max(first.x, last.x)];
      return markup`<rect class="chain" x="${left - BOX_WIDTH / 2 - 6}" y="${first.y - 5}" rx="9"
        width="${right - left + BOX_WIDTH + 12}" height="${last.y + last.branch.boxHeight - first.y + 10}"/>
        <text class="fused" x="${left - BOX_WIDTH / 2 + 2}" y="${first.y + first.branch.boxHeight + 16}">fused chain</text>`;
    });
  }

  #line({ branch, x, y }: Placed, toX: number, toY: number): Markup {
    const bottom = y + branch.boxHeight;
    const label = [branch.side, ...this.#rowsOf(branch.operator)].filter(Boolean).join(' · ');
    const bend = x === toX ? markup`V${toY}` : markup`V${toY - 16}C${x} ${toY - 4} ${toX} ${toY - 14} ${toX} ${toY}`;
    // A label goes on the side that the line does not bend to, if another line is near.
    const anchor = branch.side !== undefined && branch.boxHeight === 0 ? 'middle halo' : x < toX ? 'end' : '';
    const labelX = anchor === '' ? x + 7 : anchor === 'end' ? x - 7 : x;
    return markup`<path class="flow" d="M${x} ${branch.boxHeight === 0 ? HEAD : bottom}${bend}"/>
      ${label !== '' && markup`<text class="rows ${anchor}" x="${labelX}" y="${bottom + 16}">${label}</text>`}`;
  }

  /** The rows that came out, with what a runtime filter removed, or else what was expected if that was far off. */
  #rowsOf({ id, name }: Branch['operator']): string[] {
    const counts = this.#counts.get(id);
    if (!counts) return [];
    const { rowsIn, rowsOut, estimatedRows = rowsOut } = counts;
    const rows = counted(rowsOut, 'row', rounded);
    if (name === 'runtimeFilter') return [rows, `${rounded(rowsIn - rowsOut)} removed`];
    const isFarOff = Math.max(rowsOut, estimatedRows) > FAR_OFF * Math.max(1, Math.min(rowsOut, estimatedRows));
    return [isFarOff && name !== 'read' ? `${rows} (est. ${rounded(estimatedRows)})` : rows];
  }

  #box({ branch: { operator, title, notes, boxHeight }, x, y }: Placed): Markup {
    const failure = this.#report?.failure;
    const failed = failure?.stage === this.#stage.id && failure.operator === operator.id;
    const { notCompiled, source, detail } = operator;
    const hint = [source?.description, detail, operator.operator, notCompiled && `Not compiled: ${notCompiled}`];
    return markup`<g class="operator${failed && ' failed'}"><title>${hint.filter(Boolean).join('\n')}</title>
      <rect x="${x - BOX_WIDTH / 2}" y="${y}" width="${BOX_WIDTH}" height="${boxHeight}" rx="5"/>
      ${lines(title, notes, x, y)}
      ${notCompiled !== undefined && markup`<text class="warning middle" x="${x}" y="${y + boxHeight - 8}">not compiled</text>`}
      ${failed && markup`<text class="alarm end" x="${x + BOX_WIDTH / 2}" y="${y + boxHeight + 15}">✕ failed</text>`}</g>`;
  }
}

/** Where the line from one of `count` inputs meets a box: straight below it if that is on the box. */
function arrivalX(box: Placed, input: Placed, index: number, count: number): number {
  if (Math.abs(input.x - box.x) < BOX_WIDTH / 2 - 20) return input.x;
  return box.x + ((index + 0.5) / count - 0.5) * BOX_WIDTH;
}

/** A box's text, centred on `x`. */
export function lines(title: readonly string[], notes: readonly string[], x: number, top: number): Markup[] {
  return [...title, ...notes.filter((note) => note !== '')].map(
    (text, i) =>
      markup`<text class="${i < title.length ? 'title' : 'note'} middle" x="${x}" y="${top + 17 + i * LINE}">${text}</text>`,
  );
}
