import type { PastExchange } from '../agents/prompt.js';
import type { Address, Attachment, FileInfo, InboundMessage, OutboundFile, Quote, Sender } from '../core/message.js';
import { joinKey } from '../core/values.js';
import type { CollectionSpec, Document } from '../store/collection.js';
import type { CallRecord, Given, Mark, Written } from './api/stored.js';

export type Outcome = 'answered' | 'failed' | 'cancelled' | 'expired' | 'merged' | 'ignored';

/** Where something can be said. */
export interface Place {
  channel: string;
  address: Address;
}

/** A button. Pressing it sends `text` as the person's message. */
export interface Choice {
  label: string;
  text: string;
  /** Set when the text is this sender's own and is not on show: only they can press it, once. */
  owner?: string;
  /** Set where it answers a workflow's question, for as long as that is open. */
  answers?: { question: string; choice?: number };
}

/** One platform message of a reply. A `held` part waits for the person to write again; a `dead` one is a dead letter. */
export interface Part {
  state: 'pending' | 'sent' | 'held' | 'dead';
  queuedAt: number;
  markup: string;
  /** Absent where it is the same as `markup`. */
  plain?: string;
  /** Sent in place of the text, which is then its name. */
  file?: FileInfo & Pick<OutboundFile, 'kind'>;
  choices?: Choice[];
  /** The text lists the choices, and a number picks one. */
  numbered?: boolean;
  /** What the buttons show, where that is not the choices' labels. Empty where there are no buttons. */
  labels?: string[];
  /** Set where it is no part of the answer, and so needs no apology or resending if it is lost. */
  extra?: 'apology' | 'followUps';
  /** The platform's id, once a part of a post is sent. */
  messageId?: string;
  error?: string;
}

export interface JournalEntry {
  key: string;
  /** The value as JSON, unless it is large and kept as a blob. */
  json?: string;
  blob?: string;
  /** The name of a write skill that was started. */
  write?: string;
  /** A file that goes with the answer. */
  file?: FileInfo;
}

export interface StoredAttachment extends Attachment {
  /** The id of its bytes, where they came with the message. */
  file?: string;
}

/** A workflow to run. */
export interface WorkflowRequest {
  name: string;
  /** As JSON text: they are outside data, whose keys need not suit a database. */
  inputs: string;
}

/** What a trigger asks of its agent, or its workflow. */
export interface TriggerRequest {
  name: string;
  prompt?: string;
  /** The payload, marked as data. */
  data?: string;
  /** Markdown that tells of the event if the agent does not. */
  fallback: string;
  /** For admins: a template that failed on the way. */
  error?: string;
}

/** What later turns of the conversation need to know about this one. */
export interface Exchange extends PastExchange {
  /** The agent that takes this sender's next message. */
  floor?: string;
  /** History before this turn is forgotten. */
  reset?: boolean;
  /** The message that it replied to. */
  parentId?: string;
  /** The post that it was about. */
  under?: string;
  pace?: { receivedAt: number; endedAt: number; streak: number; pausedUntil?: number };
}

/**
 * One inbound event and all that comes of it: inbox entry, journal, outbox and history. `queue`, `running`,
 * `waiting`, `outbox`, `held` and `history` hold the conversation's key while they apply, so their sparse indexes hold
 * nothing else.
 */
export interface Turn {
  id: string;
  conversation: string;
  channel: string;
  receivedAt: number;
  address: Address;
  sender: Sender;
  text: string;
  attachments?: StoredAttachment[];
  /** The first release stored only the kind of an attachment. */
  attachment?: string;
  /** Set on the pieces of what staff sent as one message. */
  album?: string;
  quote?: Quote;
  parentId?: string;
  /** The id of the post that it is under, or replies to. */
  under?: string;
  /**
   * Where it came from, if the person did not type it; `more`, if they only asked for the rest of an answer; `staff`, for
   * what staff say in a takeover, on its way in and on its way out.
   */
  origin?: 'button' | 'opened' | 'more' | 'staff' | 'trigger' | 'api';
  /** The platform held it for so long that it is answered, but may change nothing. */
  late?: boolean;
  /** The server began it, so it is no sign that the person has written. */
  unprompted?: boolean;
  trigger?: TriggerRequest;
  /** It does nothing but run this. */
  workflow?: WorkflowRequest;
  /** Set on an API call. */
  api?: CallRecord;
  given?: Given;
  /** The messages that an API's client wrote, and what it has since said about those and the reply's. */
  written?: Written[];
  marks?: Mark[];
  /** From the button that was pressed. */
  answers?: Choice['answers'];
  /** The accounts or identities, besides its sender, whose words or affairs it holds. Erasing one of them erases it. */
  about?: string[];
  /** The erasure that has left only its id. */
  erasure?: string;

  state: 'received' | 'running' | 'waiting' | Outcome;
  queue?: string;
  running?: string;
  waiting?: string;
  /** When it last came back from waiting. */
  resumedAt?: number;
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
  /** Puts its parts behind what its workflows have posted. */
  repliedAt?: number;
  /** Its conversation, on an API call with `repliedAt`, whose client lists messages by that time. */
  repliedIn?: string;
  outbox?: string;
  /** Raised whenever a part becomes pending, so that the sender clears `outbox` only if it has seen them all. */
  revision: number;
  /** Raised by each replica that begins to send its parts. */
  sendEpoch?: number;
  held?: string;
  /** The conversation's latest turn when parts were held. Any later one means that the person has written again. */
  heldAfter?: string;
  /** The person has seen the start of this answer, and was told how to ask for the rest. */
  restOffered?: boolean;
  /** How much of the send quota that this message opened has been used. */
  quotaUsed?: number;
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
    waiting: 'string',
    unprompted: 'boolean',
    under: 'string',
    epoch: 'number',
    stopped: 'boolean',
    history: 'string',
    outbox: 'string',
    held: 'string',
    revision: 'number',
    buttonKey: 'string',
    notice: 'string',
    repliedIn: 'string',
    repliedAt: 'number',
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
    { fields: ['under', 'receivedAt'] },
    { fields: ['waiting'] },
    { fields: ['held'] },
    { fields: ['buttonKey'] },
    { fields: ['notice'], unique: true },
    { fields: ['repliedIn', 'repliedAt'] },
    { fields: ['troubleAt'] },
  ],
  expiry: 'expiresAt',
};

export const OLDEST_FIRST = { receivedAt: 'asc', id: 'asc' } as const;

/** The coordinator's queues. The key of both is a conversation. */
export const TURN_QUEUE = 'turns';
export const DELIVERY_QUEUE = 'deliveries';

export function conversationOf(channel: string, { chat, thread }: Pick<Address, 'chat' | 'thread'>): string {
  return joinKey(channel, chat, thread ?? '');
}

export function channelOf(conversation: string): string {
  return decodeURIComponent(conversation.slice(0, conversation.indexOf(':')));
}

export function turnIdOf(channel: string, { account, address, key }: InboundMessage): string {
  return joinKey(channel, account, address.chat, key);
}

/** The id that the turn of another event in the same chat has. */
export function siblingId({ id }: Pick<Turn, 'id'>, key: string): string {
  return id.slice(0, id.lastIndexOf(':') + 1) + joinKey(key);
}

/** Read over time, a conversation can show two running turns, which their unique index would refuse. */
export function withoutClaim(collection: string, document: Document): Document {
  return collection === turnSpec.name ? ({ ...document, running: undefined } as Document) : document;
}
