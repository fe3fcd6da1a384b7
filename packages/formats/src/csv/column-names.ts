/** A header's cells as names that all differ. A repeated `n` becomes `n_2`, and an empty third cell `column3`. */
export function distinctNames(cells: readonly string[]): { names: string[]; renamed: string[] } {
  const written = new Set(cells);
  const taken = new Set<string>();
  const repeats = new Map<string, number>();
  const renamed: string[] = [];
  const names = cells.map((cell, i) => {
    const base = cell === '' ? `column${i + 1}` : cell;
    let name = base;
    while (taken.has(name) || (name !== cell && written.has(name))) {
      repeats.set(base, (repeats.get(base) ?? 1) + 1);
      name = `${base}_${repeats.get(base)}`;
    }
    if (name !== cell && cell !== '') renamed.push(name);
    taken.add(name);
    return name;
  });
  return { names, renamed };
}
