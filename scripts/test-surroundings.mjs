// Sets up the environment that every test's process inherits, and gives the function that clears up afterwards.
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export default function setUp() {
  // Node parses these certificates whenever it starts, which can double that time, and no test needs them.
  delete process.env.NODE_EXTRA_CA_CERTS;

  // Each job lists the temporary folder in search of orphans, so the tests get one that nothing else fills.
  const folder = mkdtempSync(join(tmpdir(), 'tests-'));
  // Some tests run as another user.
  chmodSync(folder, 0o755);
  process.env.TMPDIR = folder;
  return () => rmSync(folder, { recursive: true, force: true });
}
