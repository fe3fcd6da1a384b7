// Fails if a package imports one that its layer may not, or one that its package.json does not declare, or if its
// files import each other in a loop that is not of types alone.
// Usage: node scripts/check-imports.mjs [ROOT]
import { readdirSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { importLoops } from './import-loops.mjs';
import { importsOf, manifestOf, packageOf, ROOT, workspaceFolders } from './workspace.mjs';

const FOUNDATIONS = ['core', 'kernels', 'columns', 'codec', 'compiler'];

/**
 * What each package may import. The parts of the engine are absent from each other's lists: they meet through the
 * interfaces in `core`, and only `engine` and the apps name implementations.
 */
const PARTS = {
  core: [],
  kernels: [],
  files: ['core', 'columns', 'codec'],
  columns: ['core', 'kernels'],
  compression: ['core', 'kernels'],
  tables: ['core', 'kernels', 'columns'],
  codec: ['core', 'kernels', 'columns'],
  compiler: ['core'],
  api: ['core', 'files'],
  optimizer: ['core', 'compiler'],
  jobgraph: ['core'],
  'runtime-memory': ['core', 'files'],
  sorter: ['core', 'kernels', 'columns', 'codec', 'runtime-memory'],
  shuffle: ['core', 'kernels', 'columns', 'codec'],
  expressions: ['core', 'columns', 'compiler'],
  drivers: [...FOUNDATIONS, 'expressions'],
  formats: [...FOUNDATIONS, 'compression'],
  parquet: [...FOUNDATIONS, 'compression', 'tables'],
  arrow: [...FOUNDATIONS, 'compression', 'tables'],
  runtime: ['core', 'columns', 'codec', 'files'],
  threads: ['core', 'files', 'runtime'],
  sources: ['core', 'columns', 'codec', 'files'],
  s3: ['core', 'columns', 'codec', 'files'],
  kafka: ['core', 'api', 'columns', 'codec'],
  spark: ['core', 'columns', 'codec', 'runtime', 'sources', 'files'],
  state: ['core', 'codec', 'files'],
};
const MAY_IMPORT = {
  ...PARTS,
  testkit: ['core', 'api', 'files'],
  engine: Object.keys(PARTS),
  cli: ['engine', 'testkit'],
  bench: [...Object.keys(PARTS), 'testkit', 'engine'],
};

const root = resolve(process.argv[2] ?? ROOT);
const faults = [];
let checked = 0;

for (const folder of workspaceFolders(root)) {
  const name = basename(folder);
  const { dependencies, peerDependencies } = manifestOf(folder);
  const declared = Object.keys({ ...dependencies, ...peerDependencies });
  const fault = (file, text) => faults.push(`${relative(root, join(folder, file))}: ${text}`);
  if (!Object.hasOwn(MAY_IMPORT, name)) {
    fault('package.json', 'has no layer; give it one in scripts/check-imports.mjs');
    continue;
  }
  const pointsWrongly = (other) =>
    /^(millrace$|@millrace\/)/.test(other) && !MAY_IMPORT[name].includes(other.replace('@millrace/', ''));

  for (const other of declared.filter(pointsWrongly)) fault('package.json', `${name} may not depend on ${other}`);
  for (const loop of importLoops(sourcesOf(folder).map((file) => join(folder, file)))) {
    const files = loop.map((path) => relative(folder, path));
    fault(files[0], `imports itself, by way of ${files.slice(1, -1).join(', ')}`);
  }
  for (const file of sourcesOf(folder)) {
    for (const specifier of importsOf(join(folder, file))) {
      checked++;
      const other = packageOf(specifier);
      if (other === undefined) {
        if (join(dirname(file), specifier).startsWith('..')) fault(file, `${specifier} is outside the package`);
      } else if (pointsWrongly(other)) fault(file, `${name} may not import ${other}`);
      else if (!declared.includes(other)) fault(file, `${other} is not in package.json`);
    }
  }
}

/** Tests may assemble whatever they need. */
function sourcesOf(folder) {
  return readdirSync(join(folder, 'src'), { recursive: true })
    .filter((file) => file.endsWith('.ts') && !/\.(test|test-d|fixture)\.ts$/.test(file))
    .map((file) => join('src', file));
}

if (checked === 0) faults.push('No import was found, so nothing was checked.');
for (const text of faults) console.error(text);
console.log(`${checked} imports checked, ${faults.length} wrong`);
process.exitCode = faults.length === 0 ? 0 : 1;
