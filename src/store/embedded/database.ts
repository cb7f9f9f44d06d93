import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { describeError, errorCode, OperatorError } from '../../core/errors.js';
import { StoreInUse } from '../store.js';

/** Waiting for another program's lock blocks the whole process, so it is kept short. */
const BUSY_TIMEOUT_MS = 100;
const GUEST_TIMEOUT_MS = 10_000;

export interface OpenDatabase {
  db: Database;
  close(): void;
}

/** Opens the folder's database for this process and its guests alone, or one in memory when there is no folder. */
export function openDatabase(folder: string | undefined, guest = false): OpenDatabase {
  const timeout = guest ? GUEST_TIMEOUT_MS : BUSY_TIMEOUT_MS;
  const opened: Database[] = [];
  const close = (): void => {
    for (const db of opened.toReversed()) db.close();
  };
  const open = (file: string): Database => {
    const db = new Sqlite(folder === undefined ? ':memory:' : join(folder, file), { timeout });
    opened.push(db);
    return db;
  };
  try {
    // A new folder often lies in the config's repository, where people's messages must not be committed.
    if (folder !== undefined && mkdirSync(folder, { recursive: true, mode: 0o700 }))
      writeFileSync(join(folder, '.gitignore'), '*\n');
    // The system frees this lock when the process dies, and the database itself stays open to backup tools.
    if (!guest) open('hostline.lock').exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    const db = open('hostline.db');
    db.pragma('journal_mode = WAL');
    // A guest that waited for the disk would hold the server's writes up.
    db.pragma(`synchronous = ${guest ? 'NORMAL' : 'FULL'}`);
    // The pages that every commit rewrites are then copied to the database a quarter as often.
    db.pragma('wal_autocheckpoint = 4000');
    // Always, since every update frees the space of an earlier copy, which an erasure could not find later.
    db.pragma('secure_delete = ON');
    return { db, close };
  } catch (error) {
    close();
    if (errorCode(error) === 'SQLITE_BUSY')
      throw new StoreInUse(
        `Another Hostline server is using ${folder}, or a \`workflow run\` is. Stop it, or give this one its own \`store.path\`.`,
      );
    throw new OperatorError(
      `Cannot open the store in ${folder}: ${describeError(error)}. ` +
        'Check that `store.path` is a writable folder on a disk with free space, or restore it from a backup.',
    );
  }
}
