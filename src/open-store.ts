import type { Logger } from './core/logger.js';
import type { Snapshot, Store, StoreLocation } from './store/store.js';

/** Each side is loaded only where it is used. */
export async function openStore(location: StoreLocation, log: Logger): Promise<Store> {
  if (location.kind === 'cluster')
    return (await import('./store/cluster/cluster-store.js')).openClusterStore(location, log);
  return (await import('./store/embedded/embedded-store.js')).openEmbeddedStore(location.folder, log, location.guest);
}

export async function openSnapshot(location: StoreLocation): Promise<Snapshot> {
  if (location.kind === 'cluster')
    return (await import('./store/cluster/snapshot.js')).openClusterSnapshot(location.mongo);
  return (await import('./store/embedded/snapshot.js')).openEmbeddedSnapshot(location.folder);
}
