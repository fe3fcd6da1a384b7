// Tests progress in a pseudo-terminal and the report in a browser. Where it may, it first installs Debian's Chromium.
import { execSync } from 'node:child_process';
import '../../../scripts/setup.mjs';

const { findChromium } = await import('./chromium.mjs');
const run = (line) => execSync(line, { stdio: 'inherit', env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } });

if (!findChromium() && process.getuid?.() === 0) {
  run('apt-get update -qq && apt-get install -qq -y --no-install-recommends chromium fonts-dejavu-core');
}
run('npx vitest run --config apps/cli/screens/vitest.config.ts');
