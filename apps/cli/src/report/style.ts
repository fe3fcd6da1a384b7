import { Markup } from '../picture/markup.ts';

/** None is red, which is kept for failures. Each shows against both backgrounds. */
const STAGE_COLOURS = ['#3f7fdc', '#e69f2e', '#2aa583', '#9a6fdb', '#56b9dc', '#a3a838', '#cf7fb4', '#9c7b5b'];
export const SERIES = STAGE_COLOURS.length;

export const PAGE_STYLE = new Markup(`
* { box-sizing: border-box }
body { max-width: 1080px; margin: 0 auto; padding: 24px clamp(12px, 3vw, 32px) 64px; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, -apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 20px; line-height: 1.3 } h2 { margin: 32px 0 8px; font-size: 17px } p { margin: 4px 0 }
code, pre { font: .88em ui-monospace, Menlo, Consolas, monospace; white-space: pre-wrap } pre { margin: 6px 0 }
.soft { color: var(--soft); font-size: 13.5px }
.verdict { margin: 14px 0; padding: 10px 16px; border-radius: 8px; background: var(--accent-wash) }
.verdict p code { white-space: nowrap } .verdict p + p { margin-top: 8px } .try { font-weight: 600; color: var(--accent) } .verdict.bad { background: var(--bad-wash) }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)); gap: 8px; margin: 14px 0 }
.tiles div { padding: 8px 12px; border-radius: 8px; background: var(--panel); color: var(--soft); font-size: 12.5px }
.tiles dd { margin: 0 } .tiles dt + dd { color: var(--ink); font-size: 20px; font-weight: 600; line-height: 1.3 }
.scroll { overflow-x: auto } .plan { display: block; margin: 0 auto }
.fit .plan { max-width: 100%; height: auto } @media (max-width: 700px) { .fit .plan { max-width: 160% } }
.chart { display: grid; grid-template-columns: 62px minmax(0, 1fr); gap: 4px 8px; color: var(--soft); font-size: 12px }
.chart > span { align-self: center; text-align: right; white-space: nowrap } .chart > .top { align-self: start }
.chart svg { display: block; width: 100%; background: var(--panel) }
.lane { height: 26px } .tall { height: 110px } .low { height: 44px }
.lane rect { fill: var(--c) } .lane .wide { stroke: var(--page) } .lane rect:hover { fill: var(--ink) }
.lane .retry { stroke: var(--ink); stroke-width: 2 } i.retry { border: 2px solid var(--ink) }
.axis { position: relative; height: 18px } .axis span { position: absolute; padding-left: 4px; border-left: 1px solid var(--rule); white-space: nowrap }
${STAGE_COLOURS.map((colour, i) => `.s${i} { --c: ${colour} }`).join(' ')}
.sample { --c: var(--line) } .cancelled { --c: var(--rule) } .failed { --c: var(--bad) }
.used { --c: var(--accent) } .spilled { --c: var(--warn) }
.chart path { fill: var(--c); fill-opacity: .25; stroke: var(--c); stroke-width: 1.5; vector-effect: non-scaling-stroke }
.chart .budget { stroke: var(--ink); stroke-dasharray: 5 4; stroke-width: 1 }
i { display: inline-block; width: 11px; height: 11px; margin-right: 6px; border-radius: 2px; background: var(--c) }
i.budget { height: 4px; border-top: 1px dashed var(--ink); border-radius: 0 }
.legend { display: flex; flex-wrap: wrap; gap: 0 16px; margin: 6px 0 0 70px; padding: 0; list-style: none; color: var(--soft); font-size: 12.5px }
.exchanges { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 290px), 1fr)); gap: 12px; margin-top: 10px }
details { margin-top: 10px } summary { cursor: pointer }
figure { margin: 0; padding: 10px 14px; border: 1px solid var(--rule); border-radius: 8px; font-size: 13.5px }
figcaption { margin-bottom: 8px } figure .soft { font-size: 12.5px } figure svg { display: block; width: 100% }
.totals { height: 36px; margin-bottom: 3px; fill: var(--line) }
.heat { background: var(--panel); fill: #e8892b; shape-rendering: crispEdges; overflow: visible }
.heat .seams { fill: none; stroke: var(--page); opacity: .6; vector-effect: non-scaling-stroke }
.heat .tasks { fill: none; stroke: var(--ink); vector-effect: non-scaling-stroke }
table { border-collapse: collapse; font-size: 13.5px; font-variant-numeric: tabular-nums } #stages, #skipped { width: 100%; min-width: 720px }
th, td { padding: 5px 10px; border-bottom: 1px solid var(--band); text-align: left; vertical-align: top }
th { color: var(--soft); font-weight: 500; white-space: nowrap } .n, #stages td:first-child { white-space: nowrap } .n { text-align: right }`);
