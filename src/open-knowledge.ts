import type { LoadedConfig } from './config/load.js';
import { Knowledge } from './knowledge/knowledge.js';
import { loadModels } from './models/models.js';
import { openStore } from './open-store.js';
import type { Config } from './schema.js';
import { IN_MEMORY, type Store } from './store/store.js';
import { createLogger } from './text/logger.js';
import { Redactor } from './text/redactor.js';

/** The knowledge bases alone, on a store in memory. */
export async function openKnowledge(
  { config, secrets, folder }: LoadedConfig<Config>,
  fill: (store: Store) => Promise<void>,
): Promise<{ knowledge: Knowledge; close(): Promise<void> }> {
  const redactor = new Redactor();
  redactor.add(secrets);
  const log = createLogger('silent', redactor.redact);
  const models = await loadModels(config.models, log, folder);
  const store = await openStore(IN_MEMORY, log);
  await fill(store);
  const knowledge = new Knowledge({ store, log, redact: redactor.redact, meter: () => undefined });
  knowledge.follow(await knowledge.plan(config.knowledge, folder, models));
  return { knowledge, close: () => knowledge.close().then(() => store.close()) };
}
