import type { Progress, StageProgress } from '@millrace/engine';
import { formatSize } from '@millrace/engine/internal';
import { duration, percent, rounded } from '../figures.ts';

export interface Screen {
  readonly columns: number;
  readonly rows: number;
  readonly colour: boolean;
}

const STYLES = { running: 36, done: 32, faint: 2 } as const;
const MOST_STAGES = 12;

/** Time left is a guess, and is not shown to a tenth of a second. */
const roughly = (ms: number) => duration(Math.max(1, Math.round(ms / 1000)) * 1000);

/** The lines that show `progress`. They fit the screen, so that none wraps and none scrolls away. */
export function frameOf(progress: Progress, screen: Screen): string[] {
  const { stages, memory, spilledBytes, elapsedMs } = progress;
  const room = Math.max(1, Math.min(MOST_STAGES, screen.rows - 4));
  const running = stages.findIndex(({ state }) => state === 'running');
  const first = Math.max(0, Math.min(running - (room >> 1), stages.length - room));
  const shown = stages.slice(first, first + room);
  const hidden = stages.length - shown.length;
  const summary = [
    `memory ${formatSize(memory.used)} of ${formatSize(memory.budget)}`,
    `spilled ${formatSize(spilledBytes)}`,
    `${roughly(elapsedMs)} so far`,
    ...(hidden > 0 ? [`${hidden} more stages`] : []),
  ];
  const idWidth = String(Math.max(...shown.map(({ id }) => id))).length;
  return [...shown.map((stage) => lineOf(stage, idWidth, screen)), fitting(summary, screen.columns - 1)];
}

function lineOf(stage: StageProgress, idWidth: number, { columns, colour }: Screen): string {
  const paint = (style: keyof typeof STYLES, text: string) => (colour ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text);
  const { id, state, fraction } = stage;
  const barWidth = columns < 60 ? 6 : columns < 100 ? 12 : 20;
  const label = `stage ${String(id).padStart(idWidth)} `;
  const share = (fraction === null || state === 'waiting' ? '' : percent(fraction)).padStart(5);
  const left = columns - 1 - label.length - barWidth - share.length - 2;
  if (left < 0) return `${label}${share}`.slice(0, columns - 1);

  // Where the length is unknown, a short piece of bar goes to and fro.
  const swing = Math.abs((Math.floor(stage.elapsedMs / 100) % (2 * barWidth - 4)) - (barWidth - 2));
  const [before, filled] = fraction === null ? [swing, 2] : [0, Math.floor(fraction * barWidth)];
  const track = (length: number) => paint('faint', '░'.repeat(length));
  const bar =
    track(before) +
    paint(state === 'done' ? 'done' : 'running', '█'.repeat(filled)) +
    track(barWidth - before - filled);
  const figures = fitting(figuresOf(stage), left);
  const room = left - figures.length - (figures === '' ? 0 : 2);
  const flow = stage.name.length > room ? `${stage.name.slice(0, room - 1)}…` : stage.name;
  const name = room < 12 ? '' : `${figures === '' ? '' : '  '}${paint('faint', flow)}`;
  return `${label}${bar}${share}  ${figures}${name}`;
}

/** The most wanted first, since a narrow screen loses the last. */
function figuresOf(stage: StageProgress): string[] {
  if (stage.state === 'waiting') return [];
  const { round, spilledBytes, remainingMs } = stage;
  const rounds = round ? [`round ${round.number}/${round.max}`] : [];
  const spills = spilledBytes > 0 ? [`spilled ${formatSize(spilledBytes)}`] : [];
  if (stage.state === 'done') return [...rounds, duration(stage.elapsedMs), `${rounded(stage.rows)} rows`, ...spills];
  const left = remainingMs === null ? `${rounded(stage.rows)} rows` : `${roughly(remainingMs)} left`;
  const rates = [`${rounded(stage.rowsPerSecond)} rows/s`, `${formatSize(stage.bytesPerSecond)}/s`];
  return [...rounds, left, ...rates, ...spills];
}

function fitting(parts: readonly string[], width: number): string {
  const line = parts.join(' · ');
  return line.length <= width || parts.length === 0 ? line : fitting(parts.slice(0, -1), width);
}
