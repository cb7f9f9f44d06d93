import { openStore } from '../open-store.js';
import { migrate } from '../store/format.js';
import type { Store } from '../store/store.js';
import { createLogger } from '../text/logger.js';
import type { CommonOptions } from './options.js';
import { locateStore } from './store-options.js';

/** The configured store, whether or not a server is running on it. Keep each batch of writes small. */
export async function openGuestStore(options: CommonOptions): Promise<Store> {
  const location = locateStore(options);
  const log = createLogger('silent', (text) => text);
  const store = await openStore(location.kind === 'embedded' ? { ...location, guest: true } : location, log);
  await migrate(store).catch(async (error) => {
    await store.close();
    throw error;
  });
  return store;
}
