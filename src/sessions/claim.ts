import { MAX_MESSAGE_CHARS } from '../core/message.js';
import { type Change, UniqueViolation } from '../store/collection.js';
import type { Hold } from '../store/coordinator.js';
import { parseCommand } from './commands/parse.js';
import type { SessionContext } from './context.js';
import { persist } from './persist.js';
import { type Ending, endingFields } from './reply.js';
import type { Turn } from './turn.js';

/** The right to run one turn. Every write names the claim's epoch, and does nothing once another worker has it. */
export class Claim {
  private readonly controller = new AbortController();
  /** Aborts when the turn is stopped or taken over, or the server halts. */
  readonly signal: AbortSignal = this.controller.signal;

  constructor(
    private readonly context: SessionContext,
    readonly turn: Turn,
    /** On the conversation. Once it has lapsed, nothing may be shown that the store has not let through. */
    readonly hold: Hold,
  ) {}

  abort(): void {
    this.controller.abort(new Error('the turn was stopped'));
  }

  /** Done first on every run, since recovery may find some of them unmarked. */
  async markAbsorbed(): Promise<void> {
    const { context, turn } = this;
    if (!turn.absorbed) return;
    const change: Change<Turn> = { set: endingFields(context, turn, { state: 'merged' }), unset: ['queue'] };
    const mark = async (id: string): Promise<void> => {
      if (await persist(context, () => context.turns.update({ id, state: 'received' }, change)))
        context.activity.emit('turnEnded', { channel: turn.channel, outcome: 'merged' });
    };
    await Promise.all(turn.absorbed.map(mark));
  }

  /** False, and the signal aborts, if the claim no longer holds. */
  async update(change: Change<Turn>, { unlessStopped = false } = {}): Promise<boolean> {
    const { id, epoch } = this.turn;
    const filter = { id, epoch, state: 'running' as const, ...(unlessStopped && { stopped: { exists: false } }) };
    const updated = await persist(this.context, () => this.context.turns.update(filter, change));
    if (!updated || updated.stopped) this.abort();
    return updated !== undefined;
  }

  /** Records the ending and its reply in one write. Only `cancelled` can end a turn that was stopped. */
  async finish(ending: Ending): Promise<boolean> {
    const { context, turn } = this;
    const change: Change<Turn> = {
      set: endingFields(context, turn, ending),
      unset: ['queue', 'running', 'journal', 'mergedText', 'given'],
    };
    const recorded =
      (await this.update(change, { unlessStopped: ending.state !== 'cancelled' })) ||
      // An attempt whose answer was lost may have recorded it.
      (await persist(context, () => context.turns.count({ id: turn.id, epoch: turn.epoch, state: ending.state }))) > 0;
    const ms = Math.max(0, Date.now() - (turn.resumedAt ?? turn.receivedAt));
    if (recorded) context.activity.emit('turnEnded', { channel: turn.channel, outcome: ending.state, ms });
    return recorded;
  }

  /** Leaves the queue to later turns, and keeps the journal. False if the turn was stopped or taken over. */
  async wait(): Promise<boolean> {
    const { turn } = this;
    const change: Change<Turn> = {
      set: { state: 'waiting', waiting: turn.conversation },
      unset: ['queue', 'running', 'preview', 'previewStalled'],
    };
    return this.update(change, { unlessStopped: true });
  }

  /** Gives the turn back with its journal, so that resuming it is not counted as a takeover. */
  async release(): Promise<void> {
    await this.update({ set: { state: 'received' }, unset: ['running'] });
  }
}

export function hasExpired({ setup }: SessionContext, turn: Turn): boolean {
  return Date.now() - (turn.resumedAt ?? turn.receivedAt) > setup.config.limits.expireAfter;
}

/**
 * Claims the next turn of a conversation's queue, or gives undefined if that changed meanwhile. The coordinator runs
 * one worker per conversation, so a turn that is already running has lost its worker, or that worker its hold.
 */
export async function claimNext(
  context: SessionContext,
  queue: [Turn, ...Turn[]],
  merge: boolean,
  hold: Hold,
): Promise<Claim | undefined> {
  const orphan = queue.find(({ state }) => state === 'running');
  const turn = await (orphan ? takeOver(context, orphan) : claimWaiting(context, queue, merge));
  return turn && new Claim(context, turn, hold);
}

function takeOver({ turns }: SessionContext, { id, epoch, conversation }: Turn): Promise<Turn | undefined> {
  return turns.update(
    { id, epoch, state: 'running' },
    { set: { running: conversation }, increment: { epoch: 1, takeovers: 1 } },
  );
}

async function claimWaiting(
  context: SessionContext,
  queue: [Turn, ...Turn[]],
  merge: boolean,
): Promise<Turn | undefined> {
  const [head] = queue;
  // A turn that has run before keeps the text that its journal answers.
  const burst = merge && head.epoch === 0 ? burstAt(context, queue) : [];
  const merged = burst.length > 1 && {
    absorbed: burst.slice(1).map(({ id }) => id),
    mergedText: burst.map(({ text }) => text).join('\n'),
  };
  try {
    return await context.turns.update(
      {
        id: head.id,
        queue: head.conversation,
        state: 'received',
        epoch: head.epoch,
        stopped: { exists: head.stopped === true },
      },
      { set: { state: 'running', running: head.conversation, ...merged }, increment: { epoch: 1 } },
    );
  } catch (error) {
    if (!(error instanceof UniqueViolation)) throw error;
    const [running] = await context.turns.find({ running: head.conversation });
    return running && takeOver(context, running);
  }
}

/** The consecutive plain messages of one sender at the head of the queue. */
function burstAt(context: SessionContext, queue: [Turn, ...Turn[]]): Turn[] {
  const [head] = queue;
  let chars = 0;
  const end = queue.findIndex((turn) => {
    chars += turn.text.length;
    const isCommand = parseCommand(turn.text, context.setup.config) !== undefined;
    const plain = !turn.origin && !turn.attachment && !turn.attachments && !turn.quote && !turn.stopped && !isCommand;
    const alike =
      turn.sender.id === head.sender.id &&
      turn.parentId === head.parentId &&
      turn.late === head.late &&
      hasExpired(context, turn) === hasExpired(context, head);
    return !plain || !alike || chars > MAX_MESSAGE_CHARS;
  });
  return end === -1 ? queue : queue.slice(0, end);
}
