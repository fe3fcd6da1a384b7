/** Its loop puts it outside what the engine can translate, so it has to be called for each line. */
export function scoreLine(line) {
  let hash = 0;
  let vowels = 0;
  for (let i = 0; i < line.length; i++) {
    hash = (hash * 31 + line.charCodeAt(i)) % 1009;
    if ('aeiou'.includes(line[i])) vowels++;
  }
  return { bucket: hash, vowels };
}
