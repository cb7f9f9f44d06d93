import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Caller, Chat } from '../../core/caller.js';
import { describeError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { DAY, MINUTE, SECOND } from '../../core/time.js';
import { joinKey } from '../../core/values.js';
import type { Collection, CollectionSpec } from '../../store/collection.js';
import type { Store } from '../../store/store.js';
import { keyDigest } from '../../text/digest.js';
import { NOTHING, plus, type Tallied, Tally, type Totals, toShare, totalsOf } from './tally.js';

const FLUSH_MS = SECOND;
const ROW_IDLE_MS = 3 * MINUTE;
const COUNTER_LIFE_MS = 62 * DAY;
const PAGE = 1000;
/** Stands for the person and the chat in the rows of someone who was erased. */
const ERASED = 'erased';

/** Whom a model call is put down to. */
export interface Account {
  /** The caller's `identity`. */
  person: string;
  /** The channel, and the chat's id on it. */
  chat: string;
  agent: string;
  channel: string;
  /** Their entries in `people` and `chats`. */
  personName?: string;
  chatName?: string;
}

export function accountOf({ caller, chat }: { caller: Caller; chat: Chat }, agent: string): Account {
  const { identity, channel, person } = caller;
  return { person: identity, chat: joinKey(channel, chat.id), agent, channel, personName: person, chatName: chat.name };
}

/** One account on one day. Its id starts with the day, so a range of ids is a range of days. */
export interface UsageRow extends Tallied, Account {
  day: string;
}

const usageSpec: CollectionSpec<UsageRow> = {
  name: 'usage',
  fields: { person: 'string', chat: 'string', expiresAt: 'number' },
  indexes: [{ fields: ['person', 'id'] }, { fields: ['chat', 'id'] }],
  expiry: 'expiresAt',
};

/** A budget's sums for one month and one subject, or with no shares, the mark that a notice was given. */
const counterSpec: CollectionSpec<Tallied> = { name: 'budgets', fields: { expiresAt: 'number' }, expiry: 'expiresAt' };

/** The first and last are days or months, and both are included. */
export interface UsageQuery extends Partial<Pick<Account, 'person' | 'chat'>> {
  first: string;
  last: string;
}

/** What has been spent: by account for reports, and by budget so that a cap is checked in one read. */
export class Ledger {
  private readonly usage: Tally<UsageRow>;
  private readonly spent: Tally<Tallied>;
  private readonly marks = new LRUCache<string, true>({ max: 10_000 });
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  static async open(store: Store, log: Logger): Promise<Ledger> {
    return new Ledger(await store.collection(usageSpec), await store.collection(counterSpec), log);
  }

  private constructor(
    private readonly rows: Collection<UsageRow>,
    private readonly counters: Collection<Tallied>,
    private readonly log: Logger,
  ) {
    this.usage = new Tally(rows, ROW_IDLE_MS);
    // A counter lasts a month and is read for each call, so it must not gather many shares a day.
    this.spent = new Tally(counters, DAY);
  }

  /** Written within a second, off the reply's path. */
  record(day: string, account: Account, totals: Totals, lifeMs: number): void {
    const id = joinKey(day, account.person, account.chat, account.agent, account.chatName ?? '');
    this.usage.add({ id, day, ...account, expiresAt: Date.now() + lifeMs }, day, totals);
    this.flushSoon();
  }

  async *find({ first, last, ...subject }: UsageQuery): AsyncIterable<UsageRow> {
    await this.usage.flush();
    for (let after: string | undefined = first; after !== undefined; ) {
      const id = { gt: after, lt: `${last}~` };
      const page: UsageRow[] = await this.rows.find({ ...subject, id }, { sort: { id: 'asc' }, limit: PAGE });
      yield* page;
      after = page[PAGE - 1]?.id;
      // Chats are served between the pages of a long report.
      if (after !== undefined) await setImmediate();
    }
  }

  /** A new counter starts from the rows that it covers, so a budget added today knows the month so far. */
  async counter(id: string, query: UsageQuery, covers: (account: Account) => boolean): Promise<Tallied> {
    const stored = await this.counters.get(id);
    if (stored) return stored;
    const days = new Map<string, Totals>();
    for await (const row of this.find(query)) {
      if (covers(row)) days.set(row.day, plus(days.get(row.day) ?? NOTHING, totalsOf(row)));
    }
    const shares = Object.fromEntries([...days].map(([day, totals]) => [day, toShare(day, totals)]));
    const counter = { id, shares, expiresAt: Date.now() + COUNTER_LIFE_MS };
    return (await this.counters.insert(counter)) ? counter : this.counter(id, query, covers);
  }

  /** Gives the write, which can be repeated. */
  count(id: string, day: string, totals: Totals): () => Promise<Tallied> {
    return this.spent.add({ id, expiresAt: Date.now() + COUNTER_LIFE_MS }, day, totals);
  }

  /** Takes the person and their chats out of their rows up to that day, and keeps the sums. Gives how many there were. */
  async anonymise(person: string, last: string, erasure: string): Promise<number> {
    let count = 0;
    for await (const { id, day, agent, channel, shares, expiresAt } of this.find({ person, first: '0', last })) {
      // The same on every attempt, so that a crash between the two writes counts nothing twice.
      const mark = keyDigest(16, erasure, id);
      const nobody = { person: ERASED, chat: ERASED, agent, channel };
      await this.rows.insert({ id: joinKey(day, ERASED, mark), day, ...nobody, shares, expiresAt });
      count += await this.rows.delete({ id });
    }
    return count;
  }

  async isMarked(id: string): Promise<boolean> {
    if (!this.marks.has(id) && (await this.counters.get(id))) this.marks.set(id, true);
    return this.marks.has(id);
  }

  /** True for the first to make the mark. */
  async mark(id: string): Promise<boolean> {
    if (this.marks.has(id)) return false;
    const first = await this.counters.insert({ id, shares: {}, expiresAt: Date.now() + COUNTER_LIFE_MS });
    this.marks.set(id, true);
    return first;
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.timer);
    await this.flush();
  }

  private flushSoon(): void {
    if (!this.closed) this.timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
  }

  private async flush(): Promise<void> {
    this.timer = undefined;
    try {
      await this.usage.flush();
    } catch (error) {
      this.log.warn({ error: describeError(error) }, 'could not store usage');
      this.flushSoon();
    }
  }
}
