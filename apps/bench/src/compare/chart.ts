import { type Measurement, rankings } from './suite.ts';
import { millions } from './table.ts';

const COLOURS = ['#2a7ab0', '#d9822b', '#3f9b6b', '#8a6bbf', '#c2504f', '#8c8c8c', '#b5a02c'];
const [LABELS, BAR, PANEL, ROW, TOP, ACROSS] = [90, 170, 320, 16, 44, 3];

const escaped = (text: string) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

/** A panel for each cell, with a bar for each implementation and a line for its margin. Each panel has its own scale. */
export function drawChart(suite: string, measurements: readonly Measurement[]): string {
  const names = [...new Set(measurements.map(({ implementation }) => implementation))];
  const height = (names.length + 2) * ROW;
  const panels = rankings(measurements).map(([cell, ranked], i) => {
    const bars = ranked.map(({ implementation, rowsPerSecond, marginPercent }, rank) => {
      const length = (rowsPerSecond / ranked[0].rowsPerSecond) * BAR;
      const margin = Math.min(length, (length * marginPercent) / 100);
      const [low, high] = [length - margin, Math.min(BAR + 8, length + margin)].map((x) => (LABELS + x).toFixed(1));
      const y = rank * ROW + 6;
      const colour = COLOURS[names.indexOf(implementation) % COLOURS.length];
      return `<text x="${LABELS - 6}" y="${y + 10}" text-anchor="end">${escaped(implementation)}</text>
<rect x="${LABELS}" y="${y}" width="${length.toFixed(1)}" height="12" fill="${colour}"/>
<path d="M${low} ${y + 6}H${high}" stroke="#222"/>
<text x="${LABELS + BAR + 12}" y="${y + 10}">${millions(rowsPerSecond)}</text>`;
    });
    return `<g transform="translate(${(i % ACROSS) * PANEL} ${TOP + Math.floor(i / ACROSS) * height})">
<text x="10" font-weight="bold">${escaped(cell)}</text>
${bars.join('\n')}
</g>`;
  });
  const title = `${suite}: millions of rows a second; longer is better`;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${ACROSS * PANEL}" height="${TOP + Math.ceil(panels.length / ACROSS) * height}" font-family="sans-serif" font-size="11">
<title>${title}</title>
<rect width="100%" height="100%" fill="white"/>
<text x="10" y="20" font-size="14">${title}</text>
${panels.join('\n')}
</svg>
`;
}
