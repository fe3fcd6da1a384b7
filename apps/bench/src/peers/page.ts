import { describeSuite, type Suite } from './summary.ts';

const HEAD = `| Workload | Work | millrace, s | Fastest other, s | Ratio | Goal | Resident MiB (the other's) |
|---|---|---|---|---|---|---|`;

function tableOf(suite: Suite): string {
  const rows = suite.outcomes.map(({ workload, about, goal, own, rival }) => {
    const ratio = own.ratio > goal ? `**${own.ratio.toFixed(2)}**` : own.ratio.toFixed(2);
    const times = [own.wallSeconds.toFixed(2), `${rival.name} ${rival.wallSeconds.toFixed(2)}`];
    const resident = `${own.residentMiB.toFixed(0)} (${rival.residentMiB.toFixed(0)})`;
    return `| ${[`\`${workload}\``, about, ...times, ratio, goal.toFixed(2), resident].join(' | ')} |`;
  });
  return [describeSuite(suite), '', HEAD, ...rows].join('\n');
}

/**
 * A Markdown page with each suite's table between `<!-- suite NAME -->` and `<!-- end -->`. A run at another scale
 * leaves those alone, and puts only its summary after `<!-- suite NAME at scale X -->`.
 */
export function withFigures(page: string, suites: readonly Suite[], scale: number): string {
  return page.replace(
    /(<!-- suite (\S+)(?: at scale (\S+))? -->)[\s\S]*?(<!-- end -->)/g,
    (old, start, name, at, end) => {
      const suite = Number(at ?? 1) === scale && suites.find((each) => each.name === name);
      return suite ? `${start}\n${at ? describeSuite(suite) : tableOf(suite)}\n${end}` : old;
    },
  );
}
