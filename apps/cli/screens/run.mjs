// Tests progress in a pseudo-terminal and the report in a browser. With none there, it installs Debian's Chromium.
import { execSync } from 'node:child_process';
import { fromApt } from '../../../scripts/programs.mjs';
import '../../../scripts/setup.mjs';

const { findChromium } = await import('./chromium.mjs');

if (!findChromium()) fromApt('chromium', 'fonts-dejavu-core');
execSync('npx vitest run --config apps/cli/screens/vitest.config.ts', { stdio: 'inherit' });
