import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Usage } from '../../core/usage.js';
import type { Change, Collection, Filter } from '../../store/collection.js';

const MAX_OPEN_SHARES = 20_000;

export interface Totals extends Usage {
  calls: number;
}

/** One writer's totals for one day. The cost is in digits, since it can outgrow a number. */
export type Share = [day: string, calls: number, input: number, cached: number, output: number, cost: string];

export interface Tallied {
  id: string;
  shares: Record<string, Share>;
  expiresAt: number;
}

export const NOTHING: Totals = { calls: 0, inputTokens: 0, cachedTokens: 0, outputTokens: 0, cost: 0n };

export function plus(a: Totals, b: Totals): Totals {
  return {
    calls: a.calls + b.calls,
    inputTokens: a.inputTokens + b.inputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cost: a.cost + b.cost,
  };
}

export function toShare(day: string, { calls, inputTokens, cachedTokens, outputTokens, cost }: Totals): Share {
  return [day, calls, inputTokens, cachedTokens, outputTokens, String(cost)];
}

/** `period` is a day or a month. Without it, every share counts. */
export function totalsOf({ shares }: Pick<Tallied, 'shares'>, period = ''): Totals {
  let sum = NOTHING;
  for (const [day, calls, inputTokens, cachedTokens, outputTokens, cost] of Object.values(shares)) {
    if (day.startsWith(period)) sum = plus(sum, { calls, inputTokens, cachedTokens, outputTokens, cost: BigInt(cost) });
  }
  return sum;
}

interface OpenShare<T> {
  head: Omit<T, 'shares'>;
  name: string;
  day: string;
  totals: Totals;
  writing?: Promise<unknown>;
  /** The write that has yet to start, which every caller until then can share. */
  next?: Promise<T>;
}

/**
 * Sums that several processes add to. Each sets its own share to its running total, and none increments, so a write
 * can be repeated without counting twice.
 */
export class Tally<T extends Tallied> {
  /** One that is forgotten stays stored, and a new share is begun beside it. */
  private readonly open: LRUCache<string, OpenShare<T>>;
  private readonly writer = randomBytes(6).toString('hex');
  private opened = 0;
  private readonly unwritten = new Set<OpenShare<T>>();

  /** A share is forgotten once nothing has been added to it for `idleMs`. */
  constructor(
    private readonly documents: Collection<T>,
    idleMs: number,
  ) {
    this.open = new LRUCache({ max: MAX_OPEN_SHARES, ttl: idleMs, ttlAutopurge: true });
  }

  /** Counts at once. Gives the function that stores it, and yields the whole document. */
  add(head: Omit<T, 'shares'>, day: string, totals: Totals): () => Promise<T> {
    const key = day + head.id;
    const share = this.open.get(key) ?? { head, day, name: this.writer + this.opened++, totals: NOTHING };
    this.open.set(key, share);
    share.totals = plus(share.totals, totals);
    this.unwritten.add(share);
    return () => this.write(share);
  }

  /** What fails is kept for the next time. */
  async flush(): Promise<void> {
    await Promise.all([...this.unwritten].map((share) => this.write(share)));
  }

  /** One at a time, so that an older total does not land on a newer one. */
  private write(share: OpenShare<T>): Promise<T> {
    share.next ??= Promise.allSettled([share.writing]).then(async () => {
      [share.writing, share.next] = [share.next?.then(ignore, ignore), undefined];
      const { head, name, day, totals } = share;
      const { id, ...fields } = head;
      const change = { set: { ...fields, [`shares.${name}`]: toShare(day, totals) } } as Change<T>;
      const stored = await this.documents.update({ id } as Filter<T>, change, { upsert: true });
      if (share.totals === totals) this.unwritten.delete(share);
      return stored as T;
    });
    return share.next;
  }
}

function ignore(): void {}
