const ERASE_DOWN = '\x1b[J';
const NO_WRAP = '\x1b[?7l';
const WRAP = '\x1b[?7h';
/** Gets to the next row by writing past the right edge, wherever that is. */
const RUN_OVER = '\x1b[9999C  \r';

type Write = NodeJS.WriteStream['write'];

/**
 * Lines at the foot of the terminal that are drawn again and again, while other output goes on above them.
 *
 * Between draws the cursor rests on an empty line *above* them, so erasing is always "from here down". No count of
 * lines is kept that a resize could falsify, and nothing that another program has printed is ever erased. To the
 * terminal they are one long line that begins at the cursor, so the cursor stays at their start when text is rewrapped.
 */
export class LiveArea {
  readonly #write = process.stderr.write.bind(process.stderr);
  readonly #originals = new Map<NodeJS.WriteStream, Write>();
  readonly #erase = () => this.erase();
  #drawn = false;
  /** Somebody has printed part of a line, and the cursor is theirs until they end it. */
  #midLine = false;

  /** What workers print also comes through this thread's two streams. */
  constructor() {
    for (const stream of [process.stdout, process.stderr].filter(({ isTTY }) => isTTY)) {
      const original = stream.write;
      this.#originals.set(stream, original);
      stream.write = ((...args: Parameters<Write>) => {
        const [chunk] = args;
        this.erase();
        if (chunk.length > 0) this.#midLine = chunk.at(-1) !== (typeof chunk === 'string' ? '\n' : 0x0a);
        return original.apply(stream, args);
      }) as Write;
    }
    process.on('exit', this.#erase);
  }

  draw(lines: readonly string[]): void {
    if (this.#midLine) return;
    const rows = lines.map((line) => RUN_OVER + NO_WRAP + line + WRAP);
    this.#write(`\r${ERASE_DOWN}${rows.join('')}\r\x1b[${lines.length}A`);
    this.#drawn = true;
  }

  erase(): void {
    if (this.#drawn) this.#write(`\r${ERASE_DOWN}`);
    this.#drawn = false;
  }

  /** Leaves the cursor at the start of an empty line. */
  close(): void {
    this.erase();
    for (const [stream, original] of this.#originals) stream.write = original;
    process.off('exit', this.#erase);
    if (this.#midLine) this.#write('\n');
    this.#midLine = false;
  }
}
