// Reads a package's built declarations with TypeScript's own checker, and writes down all that its exports reach.
import { isClassDeclaration, isIdentifier, type Node } from 'typescript/ast';
import { API, ModuleKind, type Symbol as Name, SymbolFlags } from 'typescript/sync';

export interface Declarations {
  /** The exported names. */
  readonly exported: string[];
  /** The text of each export and of each type that one mentions, however deep, without comments. */
  readonly texts: { name: string; text: string }[];
  /** The exports, and the members of classes, that have no doc comment. */
  readonly undocumented: string[];
}

const OPTIONS = { module: ModuleKind.NodeNext, types: [] };
const NAMES_A_DECLARATION =
  SymbolFlags.Class |
  SymbolFlags.Interface |
  SymbolFlags.TypeAlias |
  SymbolFlags.Function |
  SymbolFlags.BlockScopedVariable;

/** A variable's comment and keyword are on the statement around it. */
const statementOf = (node: Node): Node => (node.parent === node.getSourceFile() ? node : statementOf(node.parent));
const commentOf = (node: Node) => node.jsDoc?.at(-1)?.getText() ?? '';

function textOf(statement: Node): string {
  return statement
    .getText()
    .replace(/\/\*\*.*?\*\/\s*/gs, '')
    .replace(/^ *(#private;|private .*)\n/gm, '')
    .replace(/^(export )?(declare )?|import\("[^"]*"\)\./g, '');
}

function* identifiersIn(node: Node): Generator<Node> {
  if (isIdentifier(node)) yield node;
  for (const child of node.childrenIter()) yield* identifiersIn(child);
}

function undocumentedMembers(statement: Node): string[] {
  if (!isClassDeclaration(statement)) return [];
  const named = statement.members.filter(({ name }) => name && isIdentifier(name));
  const namesOf = (members) => new Set(members.map(({ name }) => `${statement.name.text}.${name.text}`));
  const documented = namesOf(named.filter(commentOf));
  return [...namesOf(named)].filter((name) => !documented.has(name));
}

/** A type whose doc comment says `@unstable` is recorded by its name alone. */
export function readDeclarations(entry: string): Declarations {
  const api = new API();
  try {
    const program = api.createProgram([entry], OPTIONS);
    const { checker } = program.getProject();
    const resolve = (name: Name) => (name.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(name) : name);
    const statementsOf = (name: Name) => name.declarations.map((handle) => statementOf(handle.resolve()));
    const isOurs = (name: Name) =>
      name.flags & NAMES_A_DECLARATION && name.declarations.some(({ path }) => !path.includes('/node_modules/'));

    const exports = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)));
    const undocumented = exports.filter((name) => !statementsOf(resolve(name)).some(commentOf)).map(({ name }) => name);
    const texts = new Map<string, string>();
    const reached = new Set(exports.map(resolve));
    for (const name of reached) {
      const statements = statementsOf(name);
      if (statements.some((statement) => commentOf(statement).includes('@unstable'))) {
        texts.set(`unstable ${name.name}`, name.name);
        continue;
      }
      texts.set(statements.map(textOf).join('\n'), name.name);
      undocumented.push(...statements.flatMap(undocumentedMembers));
      const mentioned = checker.getSymbolAtLocation(statements.flatMap((statement) => [...identifiersIn(statement)]));
      for (const other of mentioned.filter(Boolean).map(resolve).filter(isOurs)) reached.add(other);
    }
    return {
      exported: exports.map(({ name }) => name).sort(),
      texts: Array.from(texts, ([text, name]) => ({ name, text })).sort(
        (a, b) => a.name.localeCompare(b.name, 'en') || a.text.localeCompare(b.text, 'en'),
      ),
      undocumented,
    };
  } finally {
    api.close();
  }
}
