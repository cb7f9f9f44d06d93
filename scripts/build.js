import { spawnSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';

// The compiler leaves the output of deleted files behind.
rmSync('dist', { recursive: true, force: true });
const { status } = spawnSync('tsc', { shell: true, stdio: 'inherit' });
if (status !== 0) process.exit(1);
chmodSync('dist/cli/main.js', 0o755);
