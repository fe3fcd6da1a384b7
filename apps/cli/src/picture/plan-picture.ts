import type { Report } from '@millrace/engine';
import type { LoopOutline, StepOutline } from '@millrace/engine/internal';
import { counted } from '../figures.ts';
import { type Box, PlanLayout, type Point } from './layout.ts';
import { clip } from './lettering.ts';
import { type Markup, markup } from './markup.ts';
import { lines, StageCard } from './stage-card.ts';
import { loopsIn, stagesIn } from './steps.ts';
import { PALETTE, PLAN_STYLE } from './style.ts';

const HALF_GAP = 22;

/** A plan as an SVG file. */
export function planFile(plan: readonly StepOutline[]): string {
  return planPicture(plan, undefined, markup`<style>${PALETTE}${PLAN_STYLE}</style>`).svg.source;
}

/** The stages and the exchanges between them. With a report, also what flowed through them and where that stopped. */
export function planPicture(plan: readonly StepOutline[], report: Report | undefined, style?: Markup) {
  const cards = new Map(stagesIn(plan).map((stage) => [stage, new StageCard(stage, report)]));
  const layout = new PlanLayout(plan, (stage) => cards.get(stage) as StageCard);
  const edges: Markup[] = [];
  const stages = [...cards].map(([stage, card]) => {
    const { x, y } = layout.stage(stage.id);
    const feederX = (exchange: number) => layout.toStage(exchange, stage).via.at(-1)?.x ?? 0;
    const { picture, ports } = card.draw(x, y, feederX);
    for (const port of ports) edges.push(edge(layout.toStage(port.exchange, stage), { x: port.x, y }));
    return picture;
  });
  const loops = loopsIn(plan);
  const variables = loops.flatMap((loop) =>
    loop.variables.map(({ id, initial, next }, i) => {
      const box = layout.variable(id);
      edges.push(edge(layout.toVariable(initial, id), { x: box.x + box.width / 2, y: box.y }));
      edges.push(wayBack(layout.writer(next), box, layout.loop(loop.id), i));
      const name = loop.variables.length === 1 ? 'current set' : ['solution', 'workset'][i];
      const note = `#${initial}, then ${name === 'solution' ? 'updated by ' : ''}#${next}`;
      return markup`<g class="variable"><rect x="${box.x}" y="${box.y}" width="${box.width}" height="${box.height}" rx="20"/>
        ${lines([name], [note], box.x + box.width / 2, box.y)}</g>`;
    }),
  );
  const frames = loops.map((loop) => frame(loop, layout.loop(loop.id), report));
  const { y: top, width, height } = layout.bounds;
  const svg = markup`<svg xmlns="http://www.w3.org/2000/svg" class="plan" width="${width}" height="${height}"
    viewBox="0 ${top} ${width} ${height}" role="img" aria-label="A plan of ${counted(cards.size, 'stage')}">${style}
    <rect class="ground" y="${top}" width="${width}" height="${height}"/>
    ${frames.map(({ ground }) => ground)}${edges}${frames.map(({ label }) => label)}${variables}${stages}</svg>`;
  return { svg, width };
}

/** Leaves and arrives upright, and passes each point upright, so that it keeps to the lanes between the cards. */
function edge({ from, via }: { from: Box; via: readonly Point[] }, to: Point): Markup {
  const start = { x: from.x + from.width / 2, y: from.y + from.height };
  // The first and last points lie in the middle of a gap between rows. A bend gets the whole of that gap.
  const [first, last] = [via[0], via[via.length - 1]];
  const between =
    via.length < 3
      ? []
      : [
          { x: via[1].x, y: Math.min(via[1].y, first.y + HALF_GAP) },
          ...via.slice(1, -1),
          { x: via[via.length - 2].x, y: Math.max(via[via.length - 2].y, last.y - HALF_GAP) },
          { x: to.x, y: Math.min(to.y - 7, last.y + HALF_GAP) },
        ];
  const points = [
    start,
    { x: start.x, y: Math.max(start.y, first.y - HALF_GAP) },
    ...between,
    { x: to.x, y: to.y - 7 },
  ];
  const curves = points.slice(1).map(({ x, y }, i) => {
    const middle = (points[i].y + y) / 2;
    return markup`C${points[i].x} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return markup`<path class="edge" d="M${start.x} ${start.y}${curves}"/><path class="tip" d="M${to.x} ${to.y}l-4.5-8h9z"/>`;
}

/** From the stage that ends a round, round the loop's edge, to the variable that the next one begins with. */
function wayBack(writer: Box, variable: Box, loop: Box, index: number): Markup {
  const goesRight = variable.x + variable.width / 2 >= loop.x + loop.width / 2;
  const inset = 9 + index * 6;
  const lane = goesRight ? loop.x + loop.width - inset : loop.x + inset;
  const startX = writer.x + writer.width / 2 + (goesRight ? 1 : -1) * (writer.width / 2 - 24 - index * 12);
  const endX = variable.x + variable.width / 2 + (goesRight ? 50 : -50);
  const foot = writer.y + writer.height;
  return markup`<g class="back"><path class="edge" stroke-linejoin="round"
    d="M${startX} ${foot}v${12 + index * 5}H${lane}V${variable.y - 15 - index * 3}H${endX}V${variable.y - 7}"/>
    <path class="tip" d="M${endX} ${variable.y}l-4.5-8h9z"/></g>`;
}

function frame(loop: LoopOutline, { x, y, width, height }: Box, report: Report | undefined) {
  const first = loop.body.find(({ kind }) => kind === 'stage');
  const ran = report?.stages.find(({ id }) => id === first?.id)?.runs;
  const rounds = ran === undefined ? `at most ${counted(loop.max, 'round')}` : counted(ran, 'round');
  const label = clip(`${loop.operator} · ${rounds}`, 13, width - 20);
  return {
    ground: markup`<g class="loop"><rect x="${x}" y="${y}" width="${width}" height="${height}" rx="12"/></g>`,
    label: markup`<g class="loop"><text class="name" x="${x + 12}" y="${y + 18}">${label}</text></g>`,
  };
}
