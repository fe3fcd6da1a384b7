/** A node of a plan as it is printed. */
export interface TreeNode {
  readonly id: number;
  readonly inputs: readonly number[];
  readonly title: string;
  readonly notes: readonly string[];
}

/** Past this, a branch is not indented further, so that the text grows no faster than the plan. */
const MOST_INDENT = 60;

/**
 * Draws a plan from its results down to its sources. A node's only input is right under it, several are indented,
 * and a node with several readers is drawn once.
 */
export function drawTree(nodes: readonly TreeNode[], roots: readonly number[]): string {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const [read, shared, drawn] = [new Set<number>(), new Set<number>(), new Set<number>()];
  for (const id of [...roots, ...nodes.flatMap((node) => node.inputs)]) (read.has(id) ? shared : read).add(id);

  const branches = (ids: readonly number[], indent: string) =>
    ids.map((id, at) => {
      if (ids.length === 1 || indent.length > MOST_INDENT) return { id, first: indent, rest: indent };
      const last = at === ids.length - 1;
      return { id, first: indent + (last ? '└─ ' : '├─ '), rest: indent + (last ? '   ' : '│  ') };
    });
  const lines: string[] = [];
  const pending = branches(roots, '').reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { id, title, notes, inputs } = byId.get(next.id) as TreeNode;
    if (drawn.has(id)) {
      lines.push(`${next.first}#${id}, as above`);
      continue;
    }
    drawn.add(id);
    lines.push(`${next.first}${shared.has(id) ? `#${id} ` : ''}${title}`);
    for (const note of notes) lines.push(`${next.rest}    ${note}`);
    for (const branch of branches(inputs, next.rest).reverse()) pending.push(branch);
  }
  return lines.join('\n');
}
