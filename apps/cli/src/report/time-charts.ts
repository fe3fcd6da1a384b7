import type { Report } from '@millrace/engine';
import { formatSize, type TaskSpan } from '@millrace/engine/internal';
import { counted, duration } from '../figures.ts';
import { type Content, type Markup, markup } from '../picture/markup.ts';
import { SERIES } from './style.ts';

// Both charts have one axis of time, and are as wide as the page: places are percentages, so that text keeps its size.

/** The class that gives a stage its colour. */
export const colourOf = (stage: number) => `s${stage % SERIES}`;

function axis(wallMs: number): Markup {
  const power = 10 ** Math.floor(Math.log10(wallMs / 5));
  const steps = wallMs > 150_000 ? [1, 2, 5, 10, 20, 30, 60].map((minutes) => minutes * 60_000) : [];
  const step = [...steps, ...[1, 2, 5, 10].map((factor) => factor * power)].find((ms) => ms >= wallMs / 5) ?? wallMs;
  const ticks = Array.from({ length: Math.floor((wallMs * 0.92) / step) + 1 }, (_, i) => i * step);
  return markup`<span></span><div class="axis">${ticks.map(
    (ms) =>
      markup`<span style="left:${(ms / wallMs) * 100}%">${ms === 0 ? '0' : duration(ms).replace(/ 0 \w+$/, '')}</span>`,
  )}</div>`;
}

function bar(span: TaskSpan, wallMs: number): Markup {
  const { stage, task, attempt, outcome, startMs, endMs, tasks, busyMs } = span;
  const what = tasks > 1 ? `${counted(tasks, 'task')}, the longest in stage ${stage}` : `stage ${stage}, task ${task}`;
  const marks = tasks > 1 ? [] : [...(outcome === 'done' ? [] : [outcome]), ...(attempt > 0 ? ['retry'] : [])];
  const [left, width] = [startMs, endMs - startMs].map((ms) => (ms / wallMs) * 100);
  // A run of tasks is as tall as its thread was busy.
  const height = tasks > 1 ? Math.min(100, Math.max(15, (busyMs / (endMs - startMs || 1)) * 100)) : 100;
  const classes = [colourOf(stage), ...marks, ...(width > 0.6 ? ['wide'] : [])].join(' ');
  return markup`<rect class="${classes}" x="${left}%" y="${100 - height}%" width="${Math.max(outcome === 'failed' ? 0.3 : 0.06, width)}%" height="${height}%"><title>${[what, ...marks].join(', ')}: ${duration(busyMs)}</title></rect>`;
}

/** A row for each thread, and in it a bar for each attempt at a task. */
export function timelineChart({ timeline, wallMs, stages }: Report): Content {
  if (timeline.length === 0) return markup`<p class="soft">No task ran.</p>`;
  const threads = [...new Set(timeline.map(({ thread }) => thread))].sort((a, b) => a - b);
  const rows = threads.map((thread) => {
    const own = timeline.filter((span) => span.thread === thread);
    // Failures are drawn last, so that a short one is not covered.
    own.sort((a, b) => Number(a.outcome === 'failed') - Number(b.outcome === 'failed'));
    return markup`<span>${thread === 0 ? 'calling' : `worker ${thread}`}</span>
      <svg class="lane" role="img" aria-label="${counted(
        own.reduce((sum, { tasks }) => sum + tasks, 0),
        'task',
      )}">${own.map((span) => bar(span, wallMs))}</svg>`;
  });
  const longest = stages.toSorted((a, b) => b.wallMs - a.wallMs).slice(0, 16);
  const keys = [
    ...longest.sort((a, b) => a.id - b.id).map(({ id }) => [colourOf(id), `stage ${id}`]),
    ...['sample', 'cancelled', 'failed'].flatMap((end) =>
      timeline.some(({ outcome }) => outcome === end) ? [[end, end]] : [],
    ),
    ...(timeline.some(({ attempt }) => attempt > 0) ? [['retry', 'retry']] : []),
  ];
  return markup`<div class="chart" id="timeline">${rows}${axis(wallMs)}</div>${legend(keys)}
    ${timeline.some(({ tasks }) => tasks > 1) && markup`<p class="soft">Short tasks are drawn in runs, each as tall as its thread was busy.</p>`}`;
}

/** Memory in use against the budget, and under it what has been spilled. */
export function memoryChart({ memory: { budget, peak, samples }, wallMs }: Report): Markup {
  // A budget that dwarfs what was used would flatten the curve.
  const toScale = peak > budget / 8;
  const top = Math.max(1, toScale ? Math.max(budget, peak) : peak) * 1.08;
  const area = (name: string, most: number, bytesOf: (sample: (typeof samples)[number]) => number) => {
    const points = samples.map(
      (sample) => markup`L${(sample.atMs / wallMs) * 1000} ${100 - (bytesOf(sample) / most) * 100}`,
    );
    return markup`<path class="${name}" d="M${((samples[0]?.atMs ?? 0) / wallMs) * 1000} 100${points}V100"/>`;
  };
  const plot = (height: string, label: string, content: Content) =>
    markup`<svg class="${height}" viewBox="0 0 1000 100" preserveAspectRatio="none" role="img" aria-label="${label}">${content}</svg>`;
  const spilled = samples.at(-1)?.spilledBytes ?? 0;
  const limit = toScale && markup`<path class="budget" d="M0 ${100 - (budget / top) * 100}H1000"/>`;
  const keys = [
    ['used', `in use, at most ${formatSize(peak)}`],
    ['budget', `budget, ${formatSize(budget)}${toScale ? '' : ', far above the chart'}`],
    ...(spilled > 0 ? [['spilled', 'spilled so far']] : []),
  ];
  return markup`<div class="chart" id="memory">
    <span class="top">${formatSize(toScale ? budget : peak)}</span>${plot('tall', 'Memory over time', [area('used', top, ({ bytes }) => bytes), limit])}
    ${
      spilled > 0 &&
      markup`<span class="top">${formatSize(spilled)}</span>${plot(
        'low',
        'Spilled bytes over time',
        area('spilled', spilled * 1.08, (sample) => sample.spilledBytes),
      )}`
    }
    ${axis(wallMs)}</div>${legend(keys)}`;
}

function legend(keys: readonly string[][]): Markup {
  return markup`<ul class="legend">${keys.map(([name, text]) => markup`<li><i class="${name}"></i>${text}</li>`)}</ul>`;
}
