/** Where a message came from, and so where its answer goes. */
export interface Address {
  chat: string;
  thread?: string;
  group: boolean;
  /** The platform's id of the message being answered. */
  replyTo?: string;
}

export interface Sender {
  id: string;
  name?: string;
  bot?: boolean;
}

/** One platform event, translated by an adapter. */
export interface InboundMessage {
  /** The bot account that received it: two bots in one group see the same event key. */
  account: string;
  /** The same for every delivery of this event. */
  key: string;
  address: Address;
  sender: Sender;
  text: string;
  /** The platform's clock, in milliseconds. */
  sentAt?: number;
  /** It names the bot, or the adapter knows that it replies to the bot. */
  mentioned?: boolean;
  /** The message it replies to, where the adapter cannot tell who wrote that. */
  parentId?: string;
  /** The data of the button that was pressed. */
  button?: string;
  /** The kind of non-text content it carried, such as `image`. */
  attachment?: string;
  /** The person opened the chat and has typed nothing. */
  opened?: boolean;
}

export interface Button {
  label: string;
  /** At most 32 ASCII characters, which fits every platform. */
  data: string;
}

/** One piece of an answer, rendered and within the platform's limit. */
export interface OutboundMessage {
  /** The same for every attempt at this send, for platforms with idempotency keys. */
  key: string;
  text: string;
  /** `text` has no markup and must be shown as it is. */
  plain: boolean;
  buttons: Button[];
}

/** A piece of Markdown in a channel's dialect, and the same piece without markup. */
export interface RenderedPart {
  markup: string;
  plain: string;
}

/** A past message, for channels that have no history of their own. */
export type LoggedMessage = { from: 'person'; key: string; text: string } | ({ from: 'bot' } & OutboundMessage);

export const MAX_MESSAGE_CHARS = 32_000;
export const MAX_ANSWER_CHARS = 64_000;
