import { RequestError } from '../core/errors.js';
import { type InboundMessage, MAX_MESSAGE_CHARS } from '../core/message.js';
import { clip, joinKey } from '../core/values.js';
import { UniqueViolation } from '../store/collection.js';
import type { SessionContext } from './context.js';
import { endingFields, findChoice } from './reply.js';
import { isAddressed, screen, type Verdict } from './screening.js';
import { conversationOf, DELIVERY_QUEUE, TURN_QUEUE, type Turn } from './turn.js';

/** The smallest step that a double can still add to a time in milliseconds, with room to spare. */
const TICK = 1 / 1024;

/** Stores inbound messages as turns. The insert is the de-duplication. */
export class Intake {
  private lastReceivedAt = 0;

  constructor(private readonly context: SessionContext) {}

  /** Keeps new turns behind a stored one, even if the clock was set back meanwhile. */
  follow(receivedAt: number): void {
    this.lastReceivedAt = Math.max(this.lastReceivedAt, receivedAt);
  }

  async accept(channel: string, messages: InboundMessage[]): Promise<void> {
    if (this.context.draining.aborted) throw new RequestError(503, 'The server is shutting down.');
    const byChat = new Map<string, InboundMessage[]>();
    for (const message of messages)
      byChat.set(message.address.chat, [...(byChat.get(message.address.chat) ?? []), message]);
    await Promise.all([...byChat.values()].map((batch) => this.storeInOrder(channel, batch)));
  }

  /** One at a time, so that a failure leaves no gap, and waking comes last, so that a burst is seen whole. */
  private async storeInOrder(channel: string, messages: InboundMessage[]): Promise<void> {
    const stored: Turn[] = [];
    try {
      for (const message of messages) {
        const turn = await this.store(channel, message);
        if (turn) stored.push(turn);
      }
    } finally {
      for (const { queue, outbox } of stored) {
        if (queue) await this.context.coordinator.wake(TURN_QUEUE, queue);
        if (outbox) await this.context.coordinator.wake(DELIVERY_QUEUE, outbox);
      }
    }
  }

  private async store(channel: string, inbound: InboundMessage): Promise<Turn | undefined> {
    const { context } = this;
    this.follow(Math.max(Date.now(), this.lastReceivedAt + TICK));
    const receivedAt = this.lastReceivedAt;
    const message = inbound.button === undefined ? inbound : await this.resolveButton(channel, inbound, inbound.button);
    const { address, sender } = message;
    const setting = context.setup.directory.settingOf(channel, address, sender);
    if (!setting) throw new RequestError(503, `The channel ${channel} is no longer configured.`);
    if (!(await isAddressed(context, message, setting))) return undefined;

    const turn: Turn = {
      id: joinKey(channel, message.account, address.chat, message.key),
      conversation: conversationOf(channel, address),
      channel,
      receivedAt,
      address,
      sender,
      text: textOf(message),
      attachment: message.attachment,
      origin: message.opened ? 'opened' : message.button === undefined ? undefined : 'button',
      state: 'received',
      epoch: 0,
      parts: [],
      revision: 0,
    };
    const verdict = await screen(context, turn, message, setting);
    if (verdict) return this.storeEnded(setting.allowed ? turn : { ...turn, text: '' }, verdict);
    return this.insert({ ...turn, queue: turn.conversation });
  }

  private async storeEnded(turn: Turn, verdict: Verdict): Promise<Turn | undefined> {
    try {
      return await this.insert({ ...turn, ...endingFields(this.context, turn, verdict), notice: verdict.notice });
    } catch (error) {
      if (!(error instanceof UniqueViolation) || verdict.notice === undefined) throw error;
      return this.storeEnded(turn, { state: verdict.state });
    }
  }

  private async insert(turn: Turn): Promise<Turn | undefined> {
    return (await this.context.turns.insert(turn)) ? turn : undefined;
  }

  /** A press stands for its choice's text, in the conversation that offered it: not every platform names that. */
  private async resolveButton(channel: string, message: InboundMessage, data: string): Promise<InboundMessage> {
    const [offer, choice] = (await findChoice(this.context, data)) ?? [];
    if (!choice || offer?.channel !== channel || offer.address.chat !== message.address.chat)
      return { ...message, text: '' };
    return { ...message, text: choice.text, address: { ...offer.address, replyTo: message.address.replyTo } };
  }
}

function textOf({ text, opened, button, attachment }: InboundMessage): string {
  if (opened) return '/start';
  const typed = clip(text, MAX_MESSAGE_CHARS).toWellFormed().trim();
  // A bare mention asks what the bot is for.
  return typed === '' && button === undefined && attachment === undefined ? '/help' : typed;
}
