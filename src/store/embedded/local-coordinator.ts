import { EventEmitter } from 'node:events';
import { LRUCache } from 'lru-cache';
import { SECOND } from '../../core/time.js';
import type { Coordinator, Lease, RateLimit, Service } from '../coordinator.js';

const RETRY_MS = SECOND;
const MAX_KEYS = 100_000;

interface Use {
  takenAt: number;
  at: number;
  id?: string;
}

/** The coordinator of a single process. */
export class LocalCoordinator implements Coordinator {
  private readonly queues = new Map<string, (key: string) => void>();
  private readonly leases = new Set<string>();
  private readonly uses = new LRUCache<string, Use[]>({ maxSize: MAX_KEYS, sizeCalculation: () => 1 });
  private readonly cache = new LRUCache<string, string>({ maxSize: MAX_KEYS, sizeCalculation: () => 1 });
  private readonly hints = new EventEmitter().setMaxListeners(0);

  serve(queue: string, handler: (key: string) => Promise<void>): Service {
    const runs = new Map<string, Promise<void>>();
    const woken = new Set<string>();
    const run = async (key: string): Promise<void> => {
      // Lets `runs` record this run before the handler can wake the same key.
      await undefined;
      while (woken.delete(key)) {
        await handler(key).catch(() => setTimeout(() => this.wake(queue, key), RETRY_MS).unref());
      }
      runs.delete(key);
    };
    this.queues.set(queue, (key) => {
      woken.add(key);
      if (!runs.has(key)) runs.set(key, run(key));
    });
    return {
      stop: async () => {
        this.queues.delete(queue);
        await Promise.all(runs.values());
      },
    };
  }

  async wake(queue: string, key: string): Promise<void> {
    this.queues.get(queue)?.(key);
  }

  async lease(name: string): Promise<Lease | undefined> {
    if (this.leases.has(name)) return undefined;
    this.leases.add(name);
    const held = new AbortController();
    return {
      signal: held.signal,
      release: async () => {
        if (!held.signal.aborted) this.leases.delete(name);
        held.abort();
      },
    };
  }

  async take(limits: RateLimit[], event?: { id: string; at: number }): Promise<number> {
    const now = Date.now();
    const at = event?.at ?? now;
    const lists: Use[][] = [];
    let waitMs = 0;
    for (const { key, max, windowMs } of limits) {
      const uses = this.recentUses(key, now - windowMs);
      if (event && uses.some((use) => use.id === event.id)) continue;
      const blocking = uses.length < max ? undefined : uses.filter((use) => Math.abs(use.at - at) < windowMs).at(-max);
      if (blocking) waitMs = Math.max(waitMs, blocking.takenAt + windowMs - now);
      lists.push(uses);
    }
    if (waitMs === 0) for (const uses of lists) uses.push({ takenAt: now, at, id: event?.id });
    return waitMs;
  }

  private recentUses(key: string, since: number): Use[] {
    const uses = this.uses.get(key) ?? [];
    while (uses[0] && uses[0].takenAt <= since) uses.shift();
    this.uses.set(key, uses);
    return uses;
  }

  async remember(key: string, value: string, ttlMs: number): Promise<void> {
    this.cache.set(key, value, { ttl: Math.max(1, Math.ceil(ttlMs)) });
  }

  async recall(key: string): Promise<string | undefined> {
    return this.cache.get(key);
  }

  // The prefix keeps topics apart from the emitter's own events, such as `error`.
  async publish(topic: string, payload: string): Promise<void> {
    this.hints.emit(`hint:${topic}`, payload);
  }

  async subscribe(topic: string, listener: (payload: string) => void): Promise<() => void> {
    this.hints.on(`hint:${topic}`, listener);
    return () => this.hints.off(`hint:${topic}`, listener);
  }
}
