import type { Outcome } from './contest.ts';

const LEFT = 150;
const UNIT = 240;
const LONGEST = 2;
const WIDTH = LEFT + UNIT * LONGEST + 150;
const TOP = 52;
const ROW = 20;

const escaped = (text: string) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

/** A bar for each workload: millrace's wall time over the fastest other contender's. */
export function drawChart(outcomes: readonly Outcome[]): string {
  const measured = outcomes.filter(({ fault }) => fault === undefined);
  const bottom = TOP + measured.length * ROW;
  const bars = measured.map(({ workload, standings: [own, ...others] }, i) => {
    const fastest = others.reduce((a, b) => (b.ratio < a.ratio ? b : a));
    const length = Math.round(Math.min(own.ratio, LONGEST) * UNIT);
    const y = TOP + i * ROW;
    return `<text x="${LEFT - 8}" y="${y + 12}" text-anchor="end">${escaped(workload)}</text>
<rect x="${LEFT}" y="${y}" width="${length}" height="${ROW - 5}" fill="${own.ratio <= 1 ? '#2a7ab0' : '#d9822b'}"/>
<text x="${LEFT + length + 6}" y="${y + 12}">${own.ratio.toFixed(2)} × ${escaped(fastest.name)}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${bottom + 12}" font-family="sans-serif" font-size="12">
<title>Wall time over the fastest other contender's</title>
<rect width="100%" height="100%" fill="white"/>
<text x="${LEFT}" y="20" font-size="14">Wall time over the fastest other contender's; shorter is better</text>
<text x="${LEFT + UNIT}" y="${TOP - 10}" text-anchor="middle" fill="#666">as fast</text>
<line x1="${LEFT + UNIT}" x2="${LEFT + UNIT}" y1="${TOP - 6}" y2="${bottom}" stroke="#bbb"/>
${bars.join('\n')}
</svg>
`;
}
