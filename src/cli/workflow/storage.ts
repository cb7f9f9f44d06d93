import { describeError, OperatorError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { SECOND, sleep } from '../../core/time.js';
import { TOPIC } from '../../knowledge/setup.js';
import { COLLECTIONS, openStored } from '../../knowledge/stored/collections.js';
import { UPLOAD_BLOBS } from '../../knowledge/uploads.js';
import { openSnapshot, openStore } from '../../open-store.js';
import { migrate } from '../../store/format.js';
import { splitStore } from '../../store/split.js';
import { type Store, StoreInUse, type StoreLocation } from '../../store/store.js';
import { runSpec, stepSpec, WORKFLOW_BLOBS } from '../../workflows/stored.js';
import { copyStoredKnowledge } from '../knowledge-copy.js';
import { type CommonOptions, warn } from '../options.js';
import { isUnmade, locateStore } from '../store-options.js';
import type { Reach } from './reach.js';

const RECORDS = ['tableRows', 'notebooks'];
const LASTING = [runSpec.name, stepSpec.name, ...RECORDS, 'audit', 'usage', 'budgets'];
/** Long enough for another short run to let go of the folder. */
const LOCK_WAIT_MS = 2 * SECOND;
const LOCK_RETRY_MS = 50;
const WRITES_AT_ONCE = 100;
/** No blob's key starts so. */
const NO_BLOBS = ' ';

export interface Storage {
  store: Store;
  recorded: boolean;
}

/**
 * Adds the configured store to one in memory, for all that must outlast the command. The index of knowledge is always
 * a copy: a command whose files or models differ from the server's must not rewrite what that searches.
 */
export async function openStorage(
  options: CommonOptions & { store?: boolean },
  reach: Reach,
  memory: Store,
  log: Logger,
): Promise<Storage> {
  if (options.store === false) {
    await copyStoredKnowledge(options, [...reach.bases], memory);
    await copyRecords(options, reach, memory).catch((error) =>
      warn(`The store cannot be read, so tables and memory start empty: ${describeError(error)}`),
    );
    return { store: memory, recorded: false };
  }
  const real = await openReal(locateStore(options), reach, log);
  try {
    await copyStoredKnowledge(options, [...reach.bases], memory);
    if (!real) await copyRecords(options, reach, memory);
    if (!real) return { store: memory, recorded: false };
    await migrate(real);
  } catch (error) {
    await real?.close();
    throw error;
  }
  const uploads = reach.changedBases.size > 0;
  const store = splitStore(memory, real, {
    collections: uploads ? [...LASTING, COLLECTIONS.uploads] : LASTING,
    blobPrefixes: uploads ? [WORKFLOW_BLOBS, UPLOAD_BLOBS] : [WORKFLOW_BLOBS],
  });
  const close = (): Promise<void> => askToIndex(real, reach.changedBases).finally(() => store.close());
  return { store: { ...store, close }, recorded: true };
}

/** Undefined where the run can do without it. */
async function openReal(location: StoreLocation, { changes }: Reach, log: Logger): Promise<Store | undefined> {
  for (const deadline = Date.now() + LOCK_WAIT_MS; ; await sleep(LOCK_RETRY_MS)) {
    try {
      return await openStore(location, log);
    } catch (error) {
      if (!(error instanceof OperatorError)) throw error;
      const held = error instanceof StoreInUse;
      if (location.kind === 'embedded' && changes.size === 0) {
        const why = held ? `a server or another run is using ${location.folder}.` : error.message;
        return void warn(`This run is not recorded: ${why}`);
      }
      if (!held) throw new OperatorError(`${error.message} To try the workflow without it, add --no-store.`);
      if (Date.now() < deadline) continue;
      throw new OperatorError(
        `The workflow can change ${[...changes].join(' and ')}, but a server or another run is using the store. ` +
          'Stop that first, or start the workflow from a chat or a trigger. To try it and keep nothing, add --no-store.',
      );
    }
  }
}

async function copyRecords(options: CommonOptions, { readsRecords }: Reach, into: Store): Promise<void> {
  if (!readsRecords) return;
  const location = locateStore(options);
  if (isUnmade(location)) return;
  const open = async (name: string) => [name, await into.collection({ name, fields: {} })] as const;
  const collections = new Map(await Promise.all(RECORDS.map(open)));
  const snapshot = await openSnapshot(location);
  try {
    const writes: unknown[] = [];
    for await (const item of snapshot.items({ collections: RECORDS, blobPrefix: NO_BLOBS })) {
      if ('document' in item) writes.push(collections.get(item.collection)?.insert(item.document));
      if (writes.length === WRITES_AT_ONCE) await Promise.all(writes.splice(0));
    }
    await Promise.all(writes);
  } finally {
    await snapshot.close();
  }
}

/** Whichever server indexes a base then reads its uploads at once. */
async function askToIndex(real: Store, bases: Set<string>): Promise<void> {
  try {
    for (const id of bases) {
      await (await openStored(real)).states.update({ id }, { increment: { wanted: 1 } });
      await real.coordinator.publish(TOPIC, id);
    }
  } catch (error) {
    warn(`The servers could not be asked to index the uploads now: ${describeError(error)}`);
  }
}
