import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it, onTestFinished } from 'vitest';
import { openEmbeddedStore } from '../../src/store/embedded/embedded-store.js';
import { tempFolder } from '../support/folder.js';
import { storeContract } from './contract.js';

function open(folder) {
  const store = openEmbeddedStore(folder, console);
  onTestFinished(() => store.close());
  return store;
}

storeContract('embedded', () => {
  const folder = tempFolder();
  return () => open(folder);
});

it('refuses a folder that is in use, until it is free', async () => {
  const folder = tempFolder();
  const first = open(folder);
  expect(() => open(folder)).toThrow(/Another Hostline server is using .*store\.path/);
  await first.close();
  expect(await open(folder).writable()).toBe(true);
});

it('names the folder when its database is damaged', () => {
  const folder = tempFolder({ 'hostline.db': 'not a database, but long enough to be read as one' });
  expect(() => open(folder)).toThrow(/Cannot open the store in .*not a database.*backup/);
});

it('fails every write of a commit that fails, and shows none of them', async () => {
  const folder = tempFolder();
  const store = open(folder);
  const things = await store.collection({ name: 'things', fields: {} });
  const other = new Sqlite(join(folder, 'hostline.db'));
  other
    .exec(`CREATE TRIGGER fail BEFORE INSERT ON things WHEN NEW.id = 'b' BEGIN SELECT RAISE(ROLLBACK, 'full'); END`)
    .close();
  const outcomes = await Promise.allSettled(['a', 'b', 'c'].map((id) => things.insert({ id })));
  expect(outcomes.map(({ status }) => status)).toEqual(['rejected', 'rejected', 'rejected']);
  expect(await things.count({})).toBe(0);
});
