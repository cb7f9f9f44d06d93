import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { describeError, OperatorError } from '../core/errors.js';
import { openStore } from '../open-store.js';
import { readBackup } from '../store/backup-file.js';
import { restore } from '../store/restore.js';
import { createLogger } from '../text/logger.js';
import { type CommonOptions, print } from './options.js';
import { isPipe, locateStore } from './store-options.js';

export async function restoreStore(options: CommonOptions & { replace?: boolean }, file?: string): Promise<number> {
  if (isPipe(file) && process.stdin.isTTY)
    throw new OperatorError('Name the file to read, such as: hostline restore backup.jsonl.gz', 2);
  const stats = isPipe(file) ? undefined : statSync(file, { throwIfNoEntry: false });
  if (!isPipe(file) && (!stats || stats.isDirectory())) throw new OperatorError(`There is no file ${file}.`, 2);
  const store = await openStore(locateStore(options), createLogger('silent', String));
  let scratch: string | undefined;
  try {
    let path = file as string;
    // A backup is read twice, and a pipe only once.
    if (!stats?.isFile()) {
      scratch = await mkdtemp(join(tmpdir(), 'hostline-'));
      path = join(scratch, 'backup');
      await pipeline(isPipe(file) ? process.stdin : createReadStream(file), createWriteStream(path));
    }
    const name = isPipe(file) ? 'The input' : file;
    const counts = await restore(store, () => readBackup(path, name), options.replace === true);
    print(
      options.json
        ? JSON.stringify({ ok: true, ...counts })
        : `Restored ${counts.documents} documents and ${counts.blobs} blobs.`,
    );
    return 0;
  } catch (error) {
    if (error instanceof OperatorError) throw error;
    throw new OperatorError(`The restore failed: ${describeError(error)}. Fix that, and run it again.`);
  } finally {
    if (scratch) await rm(scratch, { recursive: true });
    await store.close();
  }
}
