/** Resolves once the text has left the process, so that exiting cannot cut it short. */
export function print(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.once('error', reject);
    process.stdout.write(text.endsWith('\n') ? text : `${text}\n`, (error) => (error ? reject(error) : resolve()));
  });
}

export function printNote(text: string): void {
  console.error(`note: ${text}`);
}
