import { LRUCache } from 'lru-cache';
import { MINUTE } from '../core/time.js';
import type { Coordinator } from './coordinator.js';

const MAX_KEYS = 100_000;

interface Use {
  takenAt: number;
  at: number;
  id?: string;
}

/** Rate limits that count the uses of one process. */
export class LocalLimiter {
  private readonly uses = new LRUCache<string, { windowMs: number; list: Use[] }>({
    maxSize: MAX_KEYS,
    sizeCalculation: () => 1,
  });
  private purgedAt = Date.now();

  readonly take: Coordinator['take'] = async (limits, event) => {
    const now = Date.now();
    if (Math.abs(now - this.purgedAt) > MINUTE) this.forgetIdleKeys(now);
    const at = event?.at ?? now;
    const lists: Use[][] = [];
    let waitMs = 0;
    for (const { key, max, windowMs } of limits) {
      const uses = this.recentUses(key, windowMs, now);
      if (event && uses.some((use) => use.id === event.id)) continue;
      const blocking = uses.length < max ? undefined : uses.filter((use) => Math.abs(use.at - at) < windowMs).at(-max);
      if (blocking) waitMs = Math.max(waitMs, blocking.takenAt + windowMs - now);
      lists.push(uses);
    }
    if (waitMs === 0) for (const uses of lists) uses.push({ takenAt: now, at, id: event?.id });
    return waitMs;
  };

  private recentUses(key: string, windowMs: number, now: number): Use[] {
    const list = this.uses.get(key)?.list ?? [];
    while (list[0] && list[0].takenAt <= now - windowMs) list.shift();
    this.uses.set(key, { windowMs, list });
    return list;
  }

  private forgetIdleKeys(now: number): void {
    this.purgedAt = now;
    for (const [key, { windowMs, list }] of [...this.uses.entries()])
      if ((list.at(-1)?.takenAt ?? 0) <= now - windowMs) this.uses.delete(key);
  }
}
