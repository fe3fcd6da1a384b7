import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

/** The browser that `CHROMIUM` names, or the one on the path. */
export function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const onPath = ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) =>
    folders.map((at) => join(at, name)),
  );
  return process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
}

export function launchChromium() {
  const executablePath = findChromium();
  if (!executablePath) throw new Error('There is no Chromium on the path. Install it, or set CHROMIUM to its path.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
