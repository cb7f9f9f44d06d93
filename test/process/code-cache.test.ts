import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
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
      const ran = runCached(new URL('${pathToFileURL(join(folder, 'sum.js'))}'));
      if (${save}) ran.saveCache();
      console.log(JSON.stringify(ran));`);
  const overwrite = (ending, text) =>
    writeFileSync(
      join(
        folder,
        readdirSync(folder).find((name) => name.endsWith(ending)),
      ),
      text,
    );
  return { run, overwrite };
}

it('runs a script from the bytecode that an earlier process left', () => {
  const { run } = script('1 + 2');

  expect(run({ save: true })).toEqual({ value: 3, fromCache: false });
  expect(run()).toEqual({ value: 3, fromCache: true });
});

it('runs the source once that is edited, even to the same length', () => {
  const { run, overwrite } = script('1 + 2');
  run({ save: true });
  overwrite('.js', '1 + 7');

  expect(run()).toEqual({ value: 8, fromCache: false });
});

it('runs the source when the bytecode is not usable', () => {
  const { run, overwrite } = script('1 + 2');
  run({ save: true });
  overwrite('.cache', 'from another V8'.repeat(10));

  expect(run()).toEqual({ value: 3, fromCache: false });
});

it('starts the server from the bytecode that the build left', () => {
  expect(inProcess("console.log((await import('./dist/bundle/server.js')).__script.fromCache)")).toBe(true);
});
