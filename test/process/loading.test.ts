import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { tempFolder } from '../support/folder.js';
import { startProcess } from '../support/process.js';
import { scene } from '../support/scene.js';
import { ON_CLUSTER } from '../support/stores.js';

const SDKS =
  /node_modules\/(telegraf|@larksuiteoapi|discord\.js|@slack|@wecom|@line|wechaty|botkit|fast-xml-parser|jose|@?langchain|express\/)/;

it('loads no adapter and no SDK but those of its channels and its store', async () => {
  const world = await scene({ start: false });
  // V8 lists every script that a process has run.
  const coverage = tempFolder();
  const server = await startProcess(world.folder, { NODE_V8_COVERAGE: coverage });
  await world.person('1').asks('hi');
  await server.stop();

  const scripts = readdirSync(coverage).flatMap(
    (name) => JSON.parse(readFileSync(join(coverage, name), 'utf8')).result,
  );
  // A bundle names each file that is in it.
  const files = scripts.flatMap(({ url }) =>
    url.includes('/dist/bundle/')
      ? (readFileSync(url.slice(url.lastIndexOf('dist/bundle/')), 'utf8').match(/^\/\/ \S+$/gm) ?? [])
      : url,
  );
  const found = (pattern) => [...new Set(files.flatMap((file) => pattern.exec(file)?.[1] ?? []))];
  expect(found(/dist\/(app)\.js/)).toEqual(['app']);
  expect(found(SDKS)).toEqual([]);
  expect(found(/node_modules\/(better-sqlite3|mongoose|bullmq)\//).sort()).toEqual(
    ON_CLUSTER ? ['bullmq', 'mongoose'] : ['better-sqlite3'],
  );
  expect(found(/dist\/adapters\/(?!render|shared)([\w-]+)\/(?!schema\.js)/)).toEqual(['telegram']);
});
