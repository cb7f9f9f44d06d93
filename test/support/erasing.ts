import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { openSnapshot } from '../../src/open-store.js';
import { storeLocation } from '../../src/store/schema.js';
import { ADMIN_TOKEN } from './scene.js';

export async function erase({ server }, target) {
  const response = await fetch(`${server.url}/api/erasures`, {
    method: 'POST',
    headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
    body: JSON.stringify(target),
  });
  return { status: response.status, ...(await response.json()) };
}

/** All that `hostline export` would write, as one line for each document or blob. */
export async function exported({ store, folder }) {
  const snapshot = await openSnapshot(storeLocation(store, folder));
  const lines = [];
  for await (const item of snapshot.items())
    lines.push(
      item.blob
        ? `blob ${item.blob} ${Buffer.from(item.bytes)}`
        : `${item.collection} ${JSON.stringify(item.document)}`,
    );
  await snapshot.close();
  return lines;
}

/** The collections in which something matches, with `blob` for the blobs. */
export async function holding(world, pattern) {
  return [...new Set((await exported(world)).flatMap((line) => (pattern.test(line) ? line.split(' ')[0] : [])))];
}

/** The files of an embedded store in whose raw bytes something matches. */
export function filesHolding({ folder }, pattern) {
  const data = join(folder, 'data');
  return readdirSync(data).filter(
    (name) =>
      name.startsWith('hostline.db') && !name.endsWith('shm') && pattern.test(readFileSync(join(data, name), 'latin1')),
  );
}

export function quiet(world) {
  return expect.poll(() => world.turns().filter(({ queue, outbox }) => queue ?? outbox)).toEqual([]);
}
