import type { ExchangeReport, Report } from '@millrace/engine';
import { type BlockGrid, formatSize } from '@millrace/engine/internal';
import { counted, percent, rounded } from '../figures.ts';
import { type Content, type Markup, markup } from '../picture/markup.ts';
import { stagesIn } from '../picture/steps.ts';
import { hotPartition } from './findings.ts';
import { brief, firstOf } from './text.ts';

const SHADES = 12;
/** The most exchanges that are drawn, and the most cells in all, which is what keeps the page small. */
const MOST_EXCHANGES = 60;
const MOST_CELLS = 20_000;

/** A heat map for each exchange, or for the largest of very many. */
export function heatMaps(report: Report): Content {
  if (report.exchanges.length === 0) return markup`<p class="soft">No exchange was written.</p>`;
  const largest = report.exchanges.toSorted((a, b) => b.bytesWritten - a.bytesWritten);
  let cells = 0;
  const fitting = largest.filter(({ grid }) => {
    cells += grid.bytes.flat().length;
    return cells <= MOST_CELLS;
  });
  const { shown, rest } = firstOf(largest, Math.min(MOST_EXCHANGES, fitting.length));
  const inOrder = report.exchanges.filter((exchange) => shown.includes(exchange));
  const figures = (exchanges: ExchangeReport[]) =>
    markup`<div class="exchanges">${exchanges.map((exchange) => figure(exchange, report))}</div>`;
  const [split, whole] = [true, false].map((wanted) => inOrder.filter(({ grid }) => grid.partitions > 1 === wanted));
  const folded = markup`<details><summary class="soft">${counted(whole.length, 'exchange')} with one partition</summary>${figures(whole)}</details>`;
  return markup`<p class="soft">A row for each map task and a column for each partition: the stronger the colour, the more bytes.
    The bars are the partitions' totals, and each outline is what one task of the next stage read.</p>
    ${split.length === 0 ? figures(whole) : [figures(split), whole.length > 0 && folded]}${rest}`;
}

function figure(exchange: ExchangeReport, report: Report): Markup {
  const { id, grid, shuffle, recordsWritten, bytesWritten, spilledBytes } = exchange;
  const writer = stagesIn(report.plan).find(({ output }) => output.kind === 'exchange' && output.id === id);
  const title = writer?.output.kind === 'exchange' ? writer.output.detail : `${exchange.partitioner} exchange`;
  const looped = (report.stages.find((stage) => stage.id === writer?.id)?.runs ?? 1) > 1;
  const reader = grid.partitions > 1 ? report.stages.find((stage) => stage.id === grid.reader?.stage) : undefined;
  const hot = hotPartition(exchange);
  const facts = [
    writer && grid.reader && `stage ${writer.id} → ${grid.reader.stage}`,
    `${shuffle} shuffle`,
    counted(recordsWritten, 'row', rounded),
    formatSize(bytesWritten),
    spilledBytes > 0 && `${formatSize(spilledBytes)} spilled`,
  ];
  const remarks = [
    ...(hot ? [`partition ${hot.partition} holds ${percent(hot.share)} of the bytes`] : []),
    ...(reader?.decisions ?? []).slice(0, reader?.runs === 1 ? 4 : 1).map(({ description }) => description),
  ];
  return markup`<figure><figcaption><b>#${id} ${brief(title, 160)}</b><br><span class="soft">${facts.flatMap((fact) => (fact ? fact.replaceAll(' ', '\u00a0') : [])).join(' · ')}</span></figcaption>
    ${grid.partitions > 1 && totals(grid)}${cells(grid)}
    <p class="soft">${counted(grid.maps, 'map task')} ↓ × ${counted(grid.partitions, 'partition')} →${looped && ', in the first round'}</p>
    ${remarks.map((remark) => markup`<p>${remark[0].toUpperCase()}${remark.slice(1)}.</p>`)}</figure>`;
}

/** The last row and column may stand for fewer than the others, so cells are compared by the mean of their blocks. */
const extent = (index: number, step: number, count: number) => Math.min(step, count - index * step);

function totals({ bytes, partitions, partitionsPerColumn: step }: BlockGrid): Markup {
  const sums = (bytes[0] ?? []).map((_, column) => bytes.reduce((sum, row) => sum + row[column], 0));
  const means = sums.map((sum, column) => sum / extent(column, step, partitions));
  const most = Math.max(1, ...means);
  const bars = sums.map((sum, column) => {
    const [first, width, height] = [column * step, extent(column, step, partitions), (means[column] / most) * 100];
    const name = width === 1 ? `partition ${first}` : `partitions ${first} to ${first + width - 1}`;
    return markup`<rect x="${first + width * 0.08}" y="${100 - height}" width="${width * 0.84}" height="${height}"><title>${name}: ${formatSize(sum)}</title></rect>`;
  });
  return markup`<svg class="totals" viewBox="0 0 ${partitions} 100" preserveAspectRatio="none" role="img" aria-label="Bytes by partition">${bars}</svg>`;
}

function cells({ bytes, maps, partitions, mapsPerRow, partitionsPerColumn, reader }: BlockGrid): Markup {
  const all = bytes.flatMap((sums, row) =>
    sums.map((sum, column) => {
      const [width, height] = [extent(column, partitionsPerColumn, partitions), extent(row, mapsPerRow, maps)];
      const shape = markup`M${column * partitionsPerColumn} ${row * mapsPerRow}h${width}v${height}h${-width}z`;
      return { shape, mean: sum / width / height };
    }),
  );
  const most = Math.max(1, ...all.map(({ mean }) => mean));
  // One path for each shade is a tenth the size of one element for each cell.
  const shades = Array.from({ length: SHADES }, (_, i) => {
    const own = all.filter(({ mean }) => Math.ceil((mean / most) * SHADES) === i + 1);
    return own.length > 0 && markup`<path opacity="${(i + 1) / SHADES}" d="${own.map(({ shape }) => shape)}"/>`;
  });
  const outlines = reader?.ranges.map(
    ({ maps: [top, bottom], partitions: [left, right] }) =>
      markup`M${left} ${Math.min(maps, top)}H${right}V${Math.min(maps, bottom)}H${left}z`,
  );
  const seams = [
    ...bytes.map((_, row) => markup`M0 ${row * mapsPerRow}H${partitions}`),
    ...(bytes[0] ?? []).map((_, column) => markup`M${column * partitionsPerColumn} 0V${maps}`),
  ];
  return markup`<svg class="heat" viewBox="0 0 ${partitions} ${Math.max(1, maps)}" preserveAspectRatio="none"
    height="${Math.min(160, Math.max(32, bytes.length * 16))}" role="img" aria-label="Bytes by map task and partition">${shades}
    <path class="seams" d="${seams}"/><path class="tasks" d="${outlines}"/></svg>`;
}
