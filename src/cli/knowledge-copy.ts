import { describeError } from '../core/errors.js';
import { SECOND } from '../core/time.js';
import type { Knowledge } from '../knowledge/knowledge.js';
import { problemsIn } from '../knowledge/status.js';
import { copyBases } from '../knowledge/stored/copy.js';
import { openSnapshot } from '../open-store.js';
import type { Store } from '../store/store.js';
import { type CommonOptions, warn } from './options.js';
import { isUnmade, locateStore } from './store-options.js';

const PROGRESS_MS = 5 * SECOND;

/**
 * Commands search a copy in memory of what the server has indexed. So they see its uploads, pay for no vector twice, and
 * change nothing, whether or not it is running.
 */
export async function copyStoredKnowledge(options: CommonOptions, names: string[], into: Store): Promise<void> {
  if (names.length === 0) return;
  try {
    const location = locateStore(options);
    if (isUnmade(location)) return;
    const snapshot = await openSnapshot(location);
    await copyBases(snapshot, names, into).finally(() => snapshot.close());
  } catch (error) {
    warn(`The store cannot be read, so uploads are left out: ${describeError(error)}`);
  }
}

/** Waits until the copy has caught up with the sources, and tells what is wrong with them. */
export async function indexHere(knowledge: Knowledge): Promise<void> {
  for (const [name, base] of knowledge.bases) {
    while (!(await base.untilIndexed(PROGRESS_MS))) {
      const { step = 'loading', done = 0, total } = base.status().progress ?? {};
      warn(`knowledge.${name}: ${step}, ${done}${total ? ` of ${total}` : ''}`);
    }
    for (const problem of problemsIn(base.status())) warn(`knowledge.${name}: ${problem}`);
  }
}
