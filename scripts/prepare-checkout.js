// Installs and builds whatever is missing or stale, so that `npm start` and `npm test` work on a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Hostline needs Node 20.19 or later, and this is ${process.versions.node}.`);
  process.exit(1);
}

function npm(reason, command, advice = '') {
  console.error(`${reason}...`);
  // Standard output is left to the command that follows.
  const { status } = spawnSync(`npm ${command}`, { shell: true, stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  console.error(`"npm ${command}" failed. ${advice}`);
  process.exit(1);
}

const packagesIn = (lockfile) => (existsSync(lockfile) ? JSON.parse(readFileSync(lockfile, 'utf8')).packages : {});

function installed() {
  const present = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(
    ([path, { version, optional }]) => path === '' || optional || present[path]?.version === version,
  );
}

/** It is missing after an install without scripts, and stale after a change of Node version. */
function sqliteLoads() {
  return spawnSync(process.execPath, ['-e', 'require("better-sqlite3")(":memory:")']).status === 0;
}

function built() {
  // The build writes this last.
  const builtAt = statSync('dist/dashboard/index.html', { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((file) => `${folder}/${file}`);
  const sources = [...filesIn('src'), ...filesIn('dashboard'), 'tsconfig.json', 'package-lock.json'];
  return existsSync('dist/cli/main.js') && sources.every((file) => statSync(file).mtimeMs <= builtAt);
}

const COMPILER = 'Where no prebuilt SQLite can be downloaded, it needs python3, make and a C++ compiler.';
if (!installed())
  npm('Installing dependencies (a few minutes if SQLite has to be compiled)', 'ci --include=dev', COMPILER);
if (!sqliteLoads()) npm('Compiling SQLite', 'rebuild better-sqlite3 --ignore-scripts=false', COMPILER);
if (!built()) npm('Building', 'run --silent build');

// The server's bytecode serves one version of Node. It starts without, so a failure here does not count.
const SAVE_BYTECODE = "import('./dist/bundle/server.js').then((server) => server.__script.saveCache())";
if (!readdirSync('dist/bundle').some((name) => name.includes(`.${process.version}-`)))
  spawnSync(process.execPath, ['-e', SAVE_BYTECODE]);
