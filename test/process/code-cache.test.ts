import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { tempFolder } from '../support/folder.js';

/** In a new process, since V8 also remembers in memory what it has compiled. */
const inProcess = (code) =>
  JSON.parse(execFileSync(process.execPath, ['--input-type=module', '--eval', code], { encoding: 'utf8' }));

function script(source) {
  const folder = tempFolder({ 'sum.js': source });
  const run = ({ save = false } = {}) =>
    inProcess(`
      import { runCached } from './dist/cli/code-cache.js';
      const ran = runCached(new URL('${pathToFileURL(join(folder, 'sum.js'))}'), 'sum.js');
      if (${save}) ran.saveCache();
      console.log(JSON.stringify(ran));`);
  const edit = (ending, change) => {
    const file = join(
      folder,
      readdirSync(folder).find((name) => name.endsWith(ending)),
    );
    writeFileSync(file, change(readFileSync(file)));
  };
  return { run, edit };
}

it('runs a script from the bytecode that an earlier process left', () => {
  const { run } = script('1 + 2');

  expect(run({ save: true })).toEqual({ value: 3, fromCache: false });
  expect(run()).toEqual({ value: 3, fromCache: true });
});

it('runs the source once that is edited, even to the same length', () => {
  const { run, edit } = script('1 + 2');
  run({ save: true });
  edit('.js', () => '1 + 7');

  expect(run()).toEqual({ value: 8, fromCache: false });
});

it('runs the source when the bytecode is damaged', () => {
  const { run, edit } = script('1 + 2');
  run({ save: true });
  edit('.cache', (bytes) => bytes.fill(0, bytes.length / 2));

  expect(run()).toEqual({ value: 3, fromCache: false });
});

it('starts the server from the bytecode that the build left', () => {
  expect(inProcess("console.log((await import('./dist/bundle/server.js')).__script.fromCache)")).toBe(true);
});

it('keeps no path of the machine that built it', () => {
  const caches = readdirSync('dist/bundle').filter((name) => name.endsWith('.cache'));

  expect(caches).not.toEqual([]);
  expect(caches.filter((name) => readFileSync(`dist/bundle/${name}`).includes(`${process.cwd()}/dist`))).toEqual([]);
});
