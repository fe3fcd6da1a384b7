import { Markup } from './markup.ts';

/** The colours of plans and reports, which follow the reader's choice of light or dark. */
export const PALETTE = new Markup(`
:root { color-scheme: light dark; --page: #fff; --panel: #f6f7f9; --band: #e9ecf1; --rule: #c9cfd9; --line: #7b8596;
  --ink: #1a202b; --soft: #566173; --accent: #1f5fc4; --accent-wash: #e1ecfd; --good-wash: #dcf3e4; --loop: #7c4dcc;
  --loop-wash: #f7f3fe; --warn: #9a5400; --bad: #c4262e; --bad-wash: #fde9e9 }
@media (prefers-color-scheme: dark) {
  :root { --page: #12161d; --panel: #1a202a; --band: #262e3b; --rule: #3b4556; --line: #8793a6; --ink: #e6eaf0;
    --soft: #a0abbc; --accent: #7fb0ff; --accent-wash: #1c3358; --good-wash: #1a3d2a; --loop: #b79af0;
    --loop-wash: #1d1a2d; --warn: #f0b35c; --bad: #ff8080; --bad-wash: #421d21 }
}`);

export const PLAN_STYLE = new Markup(`
.plan { font: 11px system-ui, -apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif }
.plan text { fill: var(--ink) }
.plan .middle { text-anchor: middle } .plan .end { text-anchor: end }
.plan .title { font-size: 12.5px } .plan .name { font-size: 12px; font-weight: 600 }
.plan .note, .plan .rows { fill: var(--soft) }
.plan .halo { stroke: var(--panel); stroke-width: 6; paint-order: stroke }
.plan .warning { fill: var(--warn); font-weight: 400 } .plan .alarm { fill: var(--bad); font-weight: 600 }
.plan .ground { fill: var(--page) } .plan .card { fill: var(--panel) } .plan .head { fill: var(--band) }
.plan .rim { fill: none; stroke: var(--rule) }
.plan .exchange .foot { fill: var(--accent-wash) } .plan .sink .foot { fill: var(--good-wash) }
.plan .operator rect { fill: var(--page); stroke: var(--rule) }
.plan .chain { fill: none; stroke: var(--line); stroke-dasharray: 2 3 }
.plan .fused { fill: var(--soft); font-size: 10px; font-style: italic }
.plan .flow { fill: none; stroke: var(--line); stroke-width: 1.3 }
.plan .edge { fill: none; stroke: var(--accent); stroke-width: 1.6 } .plan .tip { fill: var(--accent) }
.plan .back .edge { stroke: var(--loop); stroke-dasharray: 6 4 } .plan .back .tip, .plan .loop text { fill: var(--loop) }
.plan .loop rect { fill: var(--loop-wash); stroke: var(--loop) }
.plan .loop text { stroke: var(--loop-wash); stroke-width: 5; paint-order: stroke }
.plan .variable rect { fill: var(--page); stroke: var(--loop); stroke-width: 1.4 }
.plan .unrun { opacity: .55 }
.plan .failed > .rim { stroke: var(--bad); stroke-width: 1.5 }
.plan .operator.failed rect { fill: var(--bad-wash); stroke: var(--bad); stroke-width: 2 }`);
