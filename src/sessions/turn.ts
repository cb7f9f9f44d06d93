import type { PastExchange } from '../agents/prompt.js';
import type { Address, Sender } from '../core/message.js';
import { joinKey } from '../core/values.js';
import type { CollectionSpec } from '../store/collection.js';

export type Outcome = 'answered' | 'failed' | 'cancelled' | 'expired' | 'merged' | 'ignored';

/** A button. Pressing it sends `text` as the person's message. */
export interface Choice {
  label: string;
  text: string;
  /** Set when the text is this sender's own and is not on show: only they can press it, once. */
  owner?: string;
}

/** One platform message of a reply. A `dead` part is a dead letter. */
export interface Part {
  state: 'pending' | 'sent' | 'dead';
  queuedAt: number;
  markup: string;
  /** Absent where it is the same as `markup`. */
  plain?: string;
  choices?: Choice[];
  /** Set where it is no part of the answer, and so needs no apology or resending if it is lost. */
  extra?: 'apology' | 'followUps';
  error?: string;
}

export interface JournalEntry {
  key: string;
  /** The value as JSON, unless it is large and kept as a blob. */
  json?: string;
  blob?: string;
  /** The name of a write skill that was started. */
  write?: string;
}

/** What later turns of the conversation need to know about this one. */
export interface Exchange extends PastExchange {
  /** The agent that takes this sender's next message. */
  floor?: string;
  /** History before this turn is forgotten. */
  reset?: boolean;
  pace?: { receivedAt: number; endedAt: number; streak: number; pausedUntil?: number };
}

/**
 * One inbound event and all that comes of it: inbox entry, journal, outbox and history. `queue`, `running`,
 * `outbox` and `history` hold the conversation's key while they apply, so that their sparse indexes hold nothing else.
 */
export interface Turn {
  id: string;
  conversation: string;
  channel: string;
  receivedAt: number;
  address: Address;
  sender: Sender;
  text: string;
  attachment?: string;
  /** Where it came from, if the person did not type it. */
  origin?: 'button' | 'opened';
  /** The platform held it for so long that it is answered, but may change nothing. */
  late?: boolean;

  state: 'received' | 'running' | Outcome;
  queue?: string;
  running?: string;
  /** Raised by every claim. A worker's writes name it, so an overtaken worker changes nothing. */
  epoch: number;
  /** Claims taken from a dead worker since the journal last grew. */
  takeovers?: number;
  stopped?: boolean;
  /** The turns merged into this one, and the text of them all. */
  absorbed?: string[];
  mergedText?: string;
  journal?: JournalEntry[];
  /** The handle of the message that shows the answer so far. The first part replaces it. */
  preview?: string;
  /** An edit may still be on its way, so the preview is removed instead. */
  previewStalled?: boolean;

  history?: string;
  exchange?: Exchange;

  parts: Part[];
  outbox?: string;
  /** Raised whenever a part becomes pending, so that the sender clears `outbox` only if it has seen them all. */
  revision: number;
  /** The unguessable start of this turn's button data. */
  buttonKey?: string;
  /** Names something that is said only once. */
  notice?: string;

  error?: string;
  /** Set when there is something that admins should see. */
  troubleAt?: number;
  expiresAt?: number;
}

export const turnSpec: CollectionSpec<Turn> = {
  name: 'turns',
  fields: {
    conversation: 'string',
    receivedAt: 'number',
    state: 'string',
    queue: 'string',
    running: 'string',
    epoch: 'number',
    stopped: 'boolean',
    history: 'string',
    outbox: 'string',
    revision: 'number',
    buttonKey: 'string',
    notice: 'string',
    troubleAt: 'number',
    expiresAt: 'number',
  },
  indexes: [
    { fields: ['receivedAt'] },
    { fields: ['conversation', 'receivedAt'] },
    { fields: ['history', 'receivedAt'] },
    { fields: ['queue', 'receivedAt', 'id'] },
    { fields: ['running'], unique: true },
    { fields: ['outbox', 'receivedAt', 'id'] },
    { fields: ['buttonKey'] },
    { fields: ['notice'], unique: true },
    { fields: ['troubleAt'] },
  ],
  expiry: 'expiresAt',
};

/** The ids of the bot's group messages, on platforms where a reply does not say whom it replies to. */
export interface SentMessage {
  id: string;
  expiresAt: number;
}

export const sentMessageSpec: CollectionSpec<SentMessage> = {
  name: 'sentMessages',
  fields: { expiresAt: 'number' },
  expiry: 'expiresAt',
};

export const OLDEST_FIRST = { receivedAt: 'asc', id: 'asc' } as const;

/** The coordinator's queues. The key of both is a conversation. */
export const TURN_QUEUE = 'turns';
export const DELIVERY_QUEUE = 'deliveries';

export function conversationOf(channel: string, { chat, thread }: Pick<Address, 'chat' | 'thread'>): string {
  return joinKey(channel, chat, thread ?? '');
}
