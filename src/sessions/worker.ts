import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Hold } from '../store/coordinator.js';
import { hint } from './api/hints.js';
import { type Claim, claimNext, hasExpired } from './claim.js';
import type { SessionContext } from './context.js';
import { TurnRun } from './run-turn.js';
import { OLDEST_FIRST } from './turn.js';
import { awaitsAnswer } from './workflows/answering.js';

/** Also the most messages that one answer can merge. */
const LOOK_AHEAD = 50;

/** Runs each conversation's turns, oldest first, within the process's limit on turns at once. */
export class Worker {
  private readonly slots: LimitFunction = pLimit(1);
  private readonly claims = new Map<string, Claim>();
  /** A stop that shares a commit with the claim can be heard before the claim is. */
  private readonly stopped = new LRUCache<string, true>({ max: 1000 });

  constructor(private readonly context: SessionContext) {
    context.halted.addEventListener('abort', () => {
      for (const claim of this.claims.values()) claim.abort();
    });
  }

  setConcurrency(turns: number): void {
    this.slots.concurrency = turns;
  }

  abort(turnId: string): void {
    this.stopped.set(turnId, true);
    this.claims.get(turnId)?.abort();
  }

  /** Runs one turn, and tells whether more were waiting. One that arrives later wakes the conversation again. */
  work(conversation: string, hold: Hold): Promise<boolean> {
    return this.slots(() => this.runNext(conversation, hold));
  }

  private async runNext(conversation: string, hold: Hold): Promise<boolean> {
    const { context } = this;
    if (context.draining.aborted) return false;
    const [stored, ...rest] = await context.turns.find(
      { queue: conversation },
      { sort: OLDEST_FIRST, limit: LOOK_AHEAD },
    );
    const head = stored ?? context.arriving.take(conversation);
    if (!head) return false;
    // A channel that left the config may come back with the next edit.
    const known = context.channels.has(head.channel) || context.setup.directory.apiKeyOn(head.channel);
    if (!known && !hasExpired(context, head)) return false;

    const { directory, agents } = context.setup;
    const setting = rest.length > 0 ? directory.settingOf(head.channel, head.address, head.sender) : undefined;
    const merge =
      setting?.policy.burst === 'merge' && agents.takesBursts(setting.host) && !(await awaitsAnswer(context, head));
    if (!hold.held()) return true;
    const claiming = claimNext(context, [head, ...rest], merge, hold);
    // An arriving turn's claim fails with its insert, which is reported there.
    const claim = await (stored ? claiming : claiming.catch(() => undefined));
    if (!claim) return true;
    this.claims.set(claim.turn.id, claim);
    if (this.stopped.has(claim.turn.id) || context.halted.aborted) claim.abort();
    // A turn outlasts a lapse, unless another worker has taken it over.
    const confirm = (): void => void claim.update({}).catch(() => undefined);
    if (hold.signal.aborted) confirm();
    if (context.coordinator.shared) hold.signal.addEventListener('abort', confirm);
    try {
      await claim.markAbsorbed();
      await new TurnRun(context, claim).run();
    } finally {
      hold.signal.removeEventListener('abort', confirm);
      this.claims.delete(claim.turn.id);
      if (claim.turn.api) void hint(context.coordinator, conversation);
    }
    return rest.length > 0 || claim.turn.id !== head.id;
  }
}
