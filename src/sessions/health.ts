import type { Store } from '../store/store.js';
import type { Sessions } from './sessions.js';

/** What the `health` skill answers. */
export async function healthReport(sessions: Sessions, store: Store): Promise<object> {
  return {
    uptimeMinutes: Math.floor(process.uptime() / 60),
    memoryMb: Math.round(process.memoryUsage.rss() / 1e6),
    store: (await store.writable()) ? 'ok' : 'cannot write',
    channels: sessions.channelViews().map(({ name, state }) => ({ name, state })),
    ...(await sessions.records.totals()),
  };
}
