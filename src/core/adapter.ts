import type { Logger } from './logger.js';
import type { Address, InboundMessage, LoggedMessage, OutboundMessage } from './message.js';

export interface TextFormat {
  dialect: 'plain' | 'telegram-html' | 'feishu-markdown' | 'html';
  limit: number;
  /** `nested-json-bytes` counts text that travels as JSON inside a JSON string. */
  unit: 'utf16' | 'utf8' | 'nested-json-bytes';
}

export interface SendRate {
  /** `group` counts per chat, in groups only. */
  per: 'chat' | 'group' | 'account';
  max: number;
  windowMs: number;
}

export interface Capabilities {
  text: TextFormat;
  sendRates: SendRate[];
  /** It polls or holds a socket, so only one process may receive at a time. */
  exclusive: boolean;
  /** How slow an answer must be before typing and previews start, and how often a preview may change. */
  progress?: { afterMs: number; everyMs: number; groupEveryMs: number };
}

/** A message that is shown early and then rewritten. A handle must stay usable after a restart. */
export interface Previews {
  open(address: Address, message: OutboundMessage): Promise<string>;
  update(address: Address, handle: string, message: OutboundMessage): Promise<void>;
  finish(address: Address, handle: string, message: OutboundMessage): Promise<SendReceipt>;
  discard(address: Address, handle: string): Promise<void>;
}

export interface SendReceipt {
  /** Given by adapters that report `parentId`, so that a reply to this message can be recognised. */
  messageId?: string;
}

export interface ChannelRequest {
  method: string;
  /** The path below `/channels/<name>`, starting with a slash. */
  path: string;
  header(name: string): string | undefined;
  body: Uint8Array;
}

export interface ChannelResponse {
  status: number;
  headers?: Record<string, string>;
  /** An object is sent as JSON. */
  body?: string | object;
  /** Keeps the response open. Returns what to run once it has closed. */
  stream?: (write: (text: string) => void) => () => void;
}

/** Translates between one platform account and the session layer. Sends fail with a `SendError`. */
export interface Adapter {
  capabilities: Capabilities;
  /**
   * Resolves once receiving works, and receives until the signal aborts. Sending works after that too. Call `lost` when
   * receiving fails, and the core aborts the signal and starts again.
   */
  start(signal: AbortSignal, lost: (cause: unknown) => void): Promise<void>;
  /** Resolves once receiving has wound down, where that outlasts the signal. */
  stopped?(): Promise<void>;
  send(address: Address, message: OutboundMessage): Promise<SendReceipt>;
  typing?(address: Address): Promise<void>;
  previews?: Previews;
  handle?(request: ChannelRequest): Promise<ChannelResponse>;
}

/** What the core lends to an adapter. */
export interface AdapterContext {
  name: string;
  log: Logger;
  /** Resolves once the messages are durable, in order. Acknowledge nothing before that, or if it rejects. */
  accept(messages: InboundMessage[]): Promise<void>;
  /** The latest messages of a direct chat, oldest first. */
  recent(chat: string): Promise<LoggedMessage[]>;
  /** Best-effort messages to this channel's adapter in every process. */
  publish(topic: string, payload: string): Promise<void>;
  subscribe(topic: string, listener: (payload: string) => void): Promise<() => void>;
}
