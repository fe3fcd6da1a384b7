/** A long-lived program may read ever new files, so what has been said is not remembered for ever. */
const MOST_REMEMBERED = 1000;
const said = new Set<string>();

/** For a caller who takes no report. A script that runs many actions on one file hears each note once. */
export function printNotes(notes: readonly string[]): void {
  if (said.size > MOST_REMEMBERED) said.clear();
  for (const note of notes) {
    if (!said.has(note)) console.error(`millrace: note: ${note}`);
    said.add(note);
  }
}
