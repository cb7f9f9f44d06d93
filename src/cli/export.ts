import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { describeError, OperatorError } from '../core/errors.js';
import { openSnapshot } from '../open-store.js';
import { withoutClaim } from '../sessions/turn.js';
import { type Counts, writeBackup } from '../store/backup-file.js';
import type { Snapshot, StoredItem } from '../store/store.js';
import { type CommonOptions, print } from './options.js';
import { isPipe, locateStore } from './store-options.js';

export async function exportStore(options: CommonOptions, file?: string): Promise<number> {
  if (isPipe(file) && (process.stdout.isTTY || options.json))
    throw new OperatorError('Name the file to write, such as: hostline export backup.jsonl.gz', 2);
  const snapshot = restorable(await openSnapshot(locateStore(options)));
  const { pointInTime } = snapshot;
  try {
    const counts = await (isPipe(file) ? writeBackup(snapshot, process.stdout) : writeWhole(snapshot, file));
    if (options.json) print(JSON.stringify({ ok: true, file, ...counts, pointInTime }));
    else if (!isPipe(file)) print(`Wrote ${counts.documents} documents and ${counts.blobs} blobs to ${file}.`);
  } catch (error) {
    const fix = /SnapshotTooOld|older than the oldest available/i.test(
      `${(error as { codeName?: string }).codeName} ${describeError(error)}`,
    )
      ? " Raise MongoDB's minSnapshotHistoryWindowInSeconds above the time that an export takes."
      : '';
    throw new OperatorError(`The export failed: ${describeError(error)}.${fix}`);
  } finally {
    await snapshot.close();
  }
  if (!pointInTime)
    process.stderr.write(
      'This MongoDB is no replica set, so the backup is of one point in time only if no replica was running.\n',
    );
  return 0;
}

function restorable(snapshot: Snapshot): Snapshot {
  async function* items(): AsyncIterable<StoredItem> {
    for await (const item of snapshot.items())
      yield 'blob' in item ? item : { ...item, document: withoutClaim(item.collection, item.document) };
  }
  return snapshot.pointInTime ? snapshot : { ...snapshot, items };
}

/** A failed export leaves an earlier backup of that name as it was. */
async function writeWhole(snapshot: Snapshot, file: string): Promise<Counts> {
  const partial = `${file}.${process.pid}.partial`;
  try {
    const counts = await writeBackup(snapshot, createWriteStream(partial, { mode: 0o600, flush: true }));
    await rename(partial, file);
    return counts;
  } finally {
    await rm(partial, { force: true });
  }
}
