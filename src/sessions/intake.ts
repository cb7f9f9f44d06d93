import { RequestError } from '../core/errors.js';
import { type InboundMessage, MAX_MESSAGE_CHARS } from '../core/message.js';
import { DAY } from '../core/time.js';
import { clip, joinKey } from '../core/values.js';
import { UniqueViolation } from '../store/collection.js';
import { isOutcome } from './activity.js';
import { storeAttachments, storedQuote } from './attachments.js';
import { findChoice, findNumbered } from './choices.js';
import { hasExpired } from './claim.js';
import { parseCommand } from './commands/parse.js';
import type { SessionContext } from './context.js';
import type { Setting } from './directory.js';
import { identifyOnArrival } from './identity/identify.js';
import { burnExposedCodes, withoutLinkCodes } from './identity/link-codes.js';
import { endingFields } from './reply.js';
import { isAddressed, screen, type Verdict } from './screening.js';
import { isCasework } from './takeover/arrival.js';
import { postAbove } from './threads.js';
import { conversationOf, DELIVERY_QUEUE, TURN_QUEUE, type Turn, turnIdOf } from './turn.js';
import { traceEnded } from './turn-trace.js';
import { inAskingConversation } from './workflows/arrival.js';

/** No platform holds a message this long, so a greater age only means a wrong clock. */
const LONGEST_BACKLOG_MS = 7 * DAY;

type Pressed = InboundMessage & Pick<Turn, 'answers'>;

/** Stores inbound messages as turns. The insert is the de-duplication. */
export class Intake {
  /** By chat, the end of what is being stored. A later message must not be answered while an earlier one is on its way. */
  private readonly storing = new Map<string, Promise<unknown>>();

  constructor(private readonly context: SessionContext) {}

  async accept(channel: string, messages: InboundMessage[]): Promise<void> {
    const { capabilitiesOf, draining } = this.context;
    // A link that stays up for the last answers brings messages that nobody would offer again.
    if (draining.aborted && !capabilitiesOf(channel)?.sendsOverLink)
      throw new RequestError(503, 'The server is shutting down.');
    const byChat = new Map<string, InboundMessage[]>();
    for (const message of messages)
      byChat.set(message.address.chat, [...(byChat.get(message.address.chat) ?? []), message]);
    await Promise.all(
      [...byChat].map(([chat, batch]) => this.inTurn(joinKey(channel, chat), () => this.storeInOrder(channel, batch))),
    );
  }

  /** If the one before it fails, so does this: the platform then offers both again, in order. */
  private async inTurn(chat: string, store: () => Promise<void>): Promise<void> {
    const stored = this.storing.get(chat)?.then(store) ?? store();
    this.storing.set(chat, stored);
    try {
      await stored;
    } finally {
      if (this.storing.get(chat) === stored) this.storing.delete(chat);
    }
  }

  /** One at a time, so that a failure leaves no gap, and waking comes last, so that a burst is seen whole. */
  private async storeInOrder(channel: string, messages: InboundMessage[]): Promise<void> {
    const stored: Turn[] = [];
    try {
      for (const message of messages) {
        const turn = await this.store(channel, message, messages.length === 1);
        if (turn) stored.push(turn);
      }
    } finally {
      // Any message renews a send quota, and so may free what was held.
      const renews = this.context.capabilitiesOf(channel)?.quota !== undefined;
      for (const { queue, outbox, conversation } of stored) {
        if (queue) await this.context.coordinator.wake(TURN_QUEUE, queue);
        if (outbox || renews) await this.context.coordinator.wake(DELIVERY_QUEUE, conversation);
      }
    }
  }

  /** Gives the turn, with a `queue` or an `outbox` where that has yet to be woken. */
  private async store(channel: string, inbound: InboundMessage, alone: boolean): Promise<Turn | undefined> {
    const { context } = this;
    const arrived: Pressed =
      inbound.button === undefined ? inbound : await this.resolveButton(channel, inbound, inbound.button);
    await burnExposedCodes(context, channel, arrived);
    const under = await postAbove(context, channel, arrived);
    const message = await inAskingConversation(context, channel, arrived, under);
    const { address, sender } = message;
    const listed = context.setup.directory.settingOf(channel, address, sender);
    const casework = await isCasework(context, channel, message, under);
    // Chatter is the most of a group's traffic, so it is dropped before its sender is looked up.
    if (listed && !casework && !(await isAddressed(context, message, listed, under))) return undefined;
    const setting = await identifyOnArrival(context, { channel, address, sender });
    if (!setting) throw new RequestError(503, `The channel ${channel} is no longer configured.`);

    const picked = message.button === undefined ? await findNumbered(context, channel, message) : undefined;
    const conversation = conversationOf(channel, address);
    const turn: Turn = {
      id: turnIdOf(channel, message),
      conversation,
      channel,
      receivedAt: await context.arrivals.next(conversation),
      address,
      sender,
      text: picked?.text ?? textOf(message),
      origin: message.opened ? 'opened' : picked || message.button !== undefined ? 'button' : undefined,
      answers: picked?.answers ?? message.answers,
      under,
      ...(casework && { origin: 'staff', album: message.album }),
      late: isLate(message, context.setup.config.limits.expireAfter) || undefined,
      state: 'received',
      epoch: 0,
      parts: [],
      revision: 0,
    };
    if (!(await context.backlog.hasRoom(channel)) && (await this.canWait(turn))) context.backlog.refuse(channel);
    const verdict = await screen(context, turn, message, casework ? { ...setting, allowed: true } : setting);
    if (verdict) return this.storeEnded(turn, setting, verdict);
    const { attachments, quote, parentId } = message;
    // A second delivery would leave a second copy of their bytes.
    const repeated = attachments?.some(({ read }) => read) && (await context.turns.count({ id: turn.id })) > 0;
    const queued = {
      ...turn,
      attachments: attachments?.length && !repeated ? await storeAttachments(context, turn, attachments) : undefined,
      ...(!picked && { quote: quote && storedQuote(quote), parentId }),
      queue: turn.conversation,
    };
    // A duplicate wakes its conversation too: whoever stored it may have died before doing so.
    const early = alone && !context.coordinator.shared;
    await (early ? context.arriving : context.turns).insert(withoutLinkCodes(context, queued));
    return early ? turn : queued;
  }

  /** Whether a full backlog may leave this with its platform. One that is stored already adds nothing. */
  private async canWait({ id, channel, text, origin }: Turn): Promise<boolean> {
    const { backlog, capabilitiesOf, setup, turns } = this.context;
    if (!capabilitiesOf(channel)?.redelivers) return false;
    const controls = origin === 'staff' || parseCommand(text, setup.config)?.kind === 'control';
    return !(controls && backlog.hasRoomForControl(channel)) && (await turns.count({ id })) === 0;
  }

  private async storeEnded(turn: Turn, setting: Setting, verdict: Verdict): Promise<Turn | undefined> {
    const { notice, refused } = verdict;
    this.context.log.debug({ turn: turn.id, state: verdict.state, refused }, 'turn ended on arrival');
    // A flood must not be able to fill the disk with its text.
    const text = refused ? '' : turn.text;
    try {
      // The outbox entry sees to it that a crash cannot lose the request.
      const request = verdict.wantsMore && { origin: 'more' as const, outbox: turn.conversation };
      const ended = { ...turn, ...endingFields(this.context, turn, verdict), text, notice, ...request };
      // Nor with its traces: only a refusal that the sender is told of has one.
      const traced = !refused || verdict.reply;
      const stored = withoutLinkCodes(this.context, ended);
      if (!(await this.context.turns.insert(stored))) return ended;
      if (traced) traceEnded(this.context, stored, setting, verdict);
      const { channel, state } = stored;
      if (isOutcome(state)) this.context.activity.emit('turnEnded', { channel, outcome: state });
      return ended;
    } catch (error) {
      if (error instanceof UniqueViolation && notice !== undefined) return undefined;
      throw error;
    }
  }

  /** A press stands for its choice's text, in the conversation that offered it: not every platform names that. */
  private async resolveButton(channel: string, message: InboundMessage, data: string): Promise<Pressed> {
    const [offer, choice] = (await findChoice(this.context, data)) ?? [];
    const dead = { ...message, text: '' };
    if (!choice || offer?.channel !== channel || offer.address.chat !== message.address.chat) return dead;
    const { replyTo, ticket } = message.address;
    const pressed = { ...message, text: choice.text, address: { ...offer.address, replyTo, ticket } };
    if (choice.owner === undefined) return pressed;
    if (choice.owner !== message.sender.id || (!choice.answers && hasExpired(this.context, offer)))
      return { ...pressed, text: '' };
    // A question takes only one answer anyway, and the web page knows its press by that press's own key.
    if (choice.answers) return { ...pressed, answers: choice.answers };
    // Every press of it is the same event.
    return { ...pressed, key: `button ${data}` };
  }
}

function isLate({ sentAt }: InboundMessage, expireAfter: number): boolean {
  const age = Date.now() - (sentAt ?? Date.now());
  return age > expireAfter && age < LONGEST_BACKLOG_MS;
}

function textOf({ text, opened, button, attachments, quote, parentId }: InboundMessage): string {
  if (opened) return '/start';
  const typed = clip(text, MAX_MESSAGE_CHARS).toWellFormed().trim();
  // A bare mention asks what the bot is for.
  const bare = typed === '' && button === undefined && !attachments?.length && !quote && parentId === undefined;
  return bare ? '/help' : typed;
}
