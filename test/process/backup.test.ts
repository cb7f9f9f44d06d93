import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openSnapshot, openStore } from '../../src/open-store.js';
import { writeBackup } from '../../src/store/backup-file.js';
import { restore } from '../../src/store/restore.js';
import { storeLocation } from '../../src/store/schema.js';
import { createLogger } from '../../src/text/logger.js';
import { command } from '../support/command.js';
import { tempFolder } from '../support/folder.js';
import { never } from '../support/http.js';
import { PICTURE } from '../support/media.js';
import { hostline } from '../support/process.js';
import { scene } from '../support/scene.js';
import { emptyCluster, ON_CLUSTER } from '../support/stores.js';

const run = ({ folder }, ...args) => command(...args, '--config', folder);
const runApart = ({ folder }, ...args) => hostline([...args, '--config', folder]);
const linesOf = (file) => gunzipSync(readFileSync(file)).toString().trim().split('\n');
const itemsIn = (file) =>
  linesOf(file)
    .slice(1)
    .map(JSON.parse)
    .sort((a, b) => keyOf(a).localeCompare(keyOf(b)));
const keyOf = (item) => `${item.collection} ${item.document?.id ?? item.blob}`;

async function exported(world, runner = run) {
  const file = join(tempFolder(), 'backup.jsonl.gz');
  expect(await runner(world, 'export', file)).toMatchObject({ code: 0, stderr: '' });
  return file;
}

async function storeOf({ store, folder }) {
  const opened = await openStore(storeLocation(store, folder), createLogger('silent', String));
  onTestFinished(() => opened.close());
  return opened;
}

async function smallBackup() {
  const world = await scene();
  await world.person('1').asks('hi');
  await world.server.stop();
  return { world, file: await exported(world) };
}

describe('a backup', () => {
  it('moves a running install to the other set-up and back, with its history, pictures and unfinished work', async () => {
    const first = await scene({
      senses: true,
      store: { path: './data' },
      script: ({ said }) => (said === 'wait' ? never : 'seen'),
    });
    const { platform } = first;
    await first.person('1').asks('my code is 4417\u2028\ud83d', { attachment: PICTURE });
    await first.person('1').says('wait');
    await expect.poll(() => first.model.requests).toHaveLength(2);
    const file = await exported(first, runApart);
    expect(statSync(file).mode & 0o077).toBe(0);
    await first.server.stop();

    const middle = await scene({ start: false, store: ON_CLUSTER ? emptyCluster() : { path: './data' } });
    expect(JSON.parse((await run(middle, 'restore', file, '--json')).stdout)).toMatchObject({ ok: true, blobs: 1 });
    const again = await exported(middle);
    expect(itemsIn(again)).toEqual(itemsIn(file));

    const last = await scene({ start: false, senses: true, platform, store: { path: './data' } });
    expect(await hostline(['restore', '--config', last.folder], { input: readFileSync(again) })).toMatchObject({
      code: 0,
    });
    await last.start();
    await last.person('1').seesOnly('seen', 'echo: wait');
    expect(last.model.requests[0]).toMatchObject({ images: [expect.any(String)] });
    expect(last.model.requests[0].conversation[0]).toContain('4417');
  });

  it('covers a collection that a later feature declares, with exact numbers and large blobs', async () => {
    const spec = {
      name: 'later',
      fields: { at: 'number', open: 'boolean' },
      indexes: [{ fields: ['at'], unique: true }],
    };
    const [from, to] = [await scene({ start: false }), await scene({ start: false })];
    const source = await storeOf(from);
    const documents = Array.from({ length: 1024 }, (_, index) => ({
      id: `d${index}`,
      at: 1_798_206_626_492 + index / 1024,
      open: true,
    }));
    const collection = await source.collection(spec);
    await Promise.all(documents.map((document) => collection.insert(document)));
    const bytes = Buffer.alloc(20_000_000, 'hostline\0');
    await source.blobs.put('large', bytes, 9e12);
    expect(await run(to, 'restore', await exported(from))).toMatchObject({
      code: 0,
      stdout: 'Restored 1024 documents and 1 blobs.\n',
    });

    const target = await storeOf(to);
    const restored = await target.collection(spec);
    const found = await Promise.all(documents.map(({ at }) => restored.find({ at, open: true })));
    expect(found.flat()).toEqual(documents);
    expect(bytes.equals(await target.blobs.get('large'))).toBe(true);
  });

  it('is of one point in time, though the store changes while it is written', async () => {
    const world = await scene({ start: false });
    const store = await storeOf(world);
    const [early, late] = [
      await store.collection({ name: 'early', fields: {} }),
      await store.collection({ name: 'late', fields: {} }),
    ];
    await Promise.all([
      early.insert({ id: 'a' }),
      late.insert({ id: 'b', size: 1 }),
      store.blobs.put('c', Uint8Array.of(1)),
    ]);
    const snapshot = await openSnapshot(storeLocation(world.store, world.folder));
    onTestFinished(() => snapshot.close());
    const items = [];
    for await (const item of snapshot.items()) {
      if (items.push(item) > 1) continue;
      await Promise.all([
        late.update({ id: 'b' }, { set: { size: 2 } }),
        late.insert({ id: 'new' }),
        store.blobs.delete('c'),
      ]);
    }
    expect(items).toMatchObject([{ document: { id: 'a' } }, { document: { id: 'b', size: 1 } }, { blob: 'c' }]);
  });

  it('reads no further ahead than its output takes', async () => {
    let read = 0;
    async function* items() {
      for (; read < 10_000; read++) yield { blob: String(read), bytes: crypto.getRandomValues(new Uint8Array(60_000)) };
    }
    let writes = 0;
    const full = new Writable({
      write: (_chunk, _encoding, done) => done(++writes > 20 ? new Error('disk full') : undefined),
    });
    await expect(writeBackup({ pointInTime: true, items }, full)).rejects.toThrow('disk full');
    expect(read).toBeLessThan(50);
  });

  it('needs no secret but the store’s, and leaves nothing behind when it fails', async () => {
    const { world } = await smallBackup();
    world.configure({
      channels: { chat: { token: '${NO_SUCH_TOKEN}' } },
      models: { default: { apiKey: '${NO_SUCH_KEY}' } },
    });
    const folder = tempFolder({ 'taken/inside': '' });
    expect(await run(world, 'export', join(folder, 'taken'))).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^The export failed/),
    });
    expect(readdirSync(folder)).toEqual(['taken']);
    expect(linesOf(await exported(world)).length).toBeGreaterThan(3);
  });

  it('is refused of a store that is not there', async () => {
    const world = await scene({ start: false });
    // The tests' own databases have been stores before.
    if (ON_CLUSTER) world.configure({ store: { mongo: `${world.store.mongo}_unused` } });
    expect(await run(world, 'export', join(world.folder, 'out'))).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/no store in.*`store\./),
    });
    expect(existsSync(join(world.folder, 'data'))).toBe(false);
  });
});

describe('a restore', () => {
  it('is refused beside a running server, and erases data only when told to', async () => {
    const { file } = await smallBackup();
    const world = await scene();
    await world.person('2').asks('other');
    expect(await runApart(world, 'restore', file, '--replace')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Stop (it|them)/),
    });
    await world.server.stop();
    expect(await run(world, 'restore', file)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/already holds.*--replace/),
    });
    expect(await run(world, 'restore', file, '--replace')).toMatchObject({ code: 0 });
    expect(world.turns().map(({ text }) => text)).toEqual(['hi']);
  });

  it('changes nothing for a backup that is damaged or too new, and reads one that was unpacked on Windows', async () => {
    const { world, file } = await smallBackup();
    const [lines, packed] = [linesOf(file), readFileSync(file)];
    const attempt = (content) => {
      writeFileSync(file, Array.isArray(content) ? content.join('\n') : content);
      return run(world, 'restore', file, '--replace');
    };
    for (const [content, message] of [
      [packed.subarray(0, -20), /is damaged/],
      [lines.slice(0, -1), /end is missing/],
      [lines.toSpliced(2, 1), /other counts/],
      [lines.with(2, '{"collection":"x; DROP","document":{"id":"1"}}'), /line 3 cannot be read/],
      ['SQLite format 3\0', /not a backup/],
      ['', /is empty/],
      [lines.with(0, '{"hostline":"backup","version":2}'), /version 2.*Upgrade/],
      [
        lines.map((line) => line.replace('"id":"version","version":1', '"id":"version","version":9')),
        /format 9.*Upgrade/,
      ],
    ]) {
      expect(await attempt(content)).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
      expect(world.turns()).toHaveLength(1);
    }
    expect(await attempt(`\ufeff${lines.join('\r\n')}\r\n\r\n`)).toMatchObject({ code: 0 });
    expect(await run(world, 'restore', `${file}.absent`)).toMatchObject({ code: 2 });
  });

  it('that was interrupted keeps the server from starting, until it is run again', async () => {
    const { file } = await smallBackup();
    const world = await scene({ start: false });
    const store = await storeOf(world);
    let passes = 0;
    async function* breaksWhileWriting() {
      for (let index = 0; index < 300; index++) yield { collection: 'turns', document: { id: `half${index}` } };
      if (++passes === 2) throw new Error('power cut');
    }
    await expect(restore(store, breaksWhileWriting, false)).rejects.toThrow('power cut');
    await store.close();
    expect(await runApart(world, 'start')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/restore.*has not finished/),
    });
    expect(await run(world, 'restore', file)).toMatchObject({ code: 0 });
    expect(world.turns().map(({ text }) => text)).toEqual(['hi']);
  });
});
