/** Bounds the set of notes already printed, since a long-lived program may keep reading new files. */
const MOST_REMEMBERED = 1000;
const said = new Set<string>();

/** Prints notes for a caller who takes no report. Each is printed once, however many actions read the same file. */
export function printNotes(notes: readonly string[]): void {
  if (said.size > MOST_REMEMBERED) said.clear();
  for (const note of notes) {
    if (!said.has(note)) console.error(`millrace: note: ${note}`);
    said.add(note);
  }
}
