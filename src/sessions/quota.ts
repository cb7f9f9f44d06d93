import type { Capabilities, TextFormat } from '../core/adapter.js';
import { sleep } from '../core/time.js';
import type { Change } from '../store/collection.js';
import type { SessionContext } from './context.js';
import { hold, isOwed, quotaOf, releaseHeld } from './held.js';
import { PartSender, type SendResult } from './part-sender.js';
import { offerPassiveReply, slotsFor } from './passive.js';
import type { PassiveReply } from './passive-reply.js';
import { persist } from './persist.js';
import { partKey, toOutbound } from './reply.js';
import type { SendRight } from './send-right.js';
import { channelOf, type Part, type Turn } from './turn.js';
import { awaitRuns, joinToNext } from './workflows/joining.js';
import { isRunPost } from './workflows/posts.js';

/** Room for the line that offers the rest, in any unit. */
const HINT_ROOM = 64;
/** The count once the platform has refused a send. */
const SPENT = Number.MAX_SAFE_INTEGER;
/** A courtesy is sent only if it leaves this many sends for the answer. */
const KEPT_FOR_ANSWERS = 3;
/** The last send waits this long for the rest of what a workflow has to say, or until its webhook is this near its end. */
const RUN_WAIT_MS = 2000;
const SLOT_MARGIN_MS = 500;

/** The format that leaves room in every message to offer the rest. */
export function formatWithinQuota({ text, quota }: Capabilities): TextFormat {
  return quota && Number.isFinite(quota.sends) ? { ...text, limit: text.limit - HINT_ROOM } : text;
}

/** The person's own: what the server posts opens no quota. */
async function latestTurn({ turns }: SessionContext, conversation: string): Promise<Turn | undefined> {
  const own = { conversation, unprompted: { exists: false } };
  return (await turns.find(own, { sort: { receivedAt: 'desc' }, limit: 1 }))[0];
}

/** Each message from the person starts the count again, so it is kept on their latest turn. */
function sendsLeft(context: SessionContext, latest: Turn): number {
  const { origin, receivedAt, quotaUsed = 0 } = latest;
  const quota = quotaOf(context, latest);
  if (!quota) return Number.POSITIVE_INFINITY;
  const { sends, windowMs } = (origin === 'opened' && quota.opened) || quota;
  return quotaUsed >= SPENT || Date.now() - receivedAt > windowMs ? 0 : Math.max(0, sends - quotaUsed);
}

/** Takes one send for something that is no part of an answer, if the quota can spare it. */
export async function spareOneSend(context: SessionContext, turn: Turn): Promise<boolean> {
  if (!quotaOf(context, turn)) return true;
  const latest = await latestTurn(context, turn.conversation);
  if (!latest || sendsLeft(context, latest) <= KEPT_FOR_ANSWERS) return false;
  await context.turns.update({ id: latest.id }, { increment: { quotaUsed: 1 } });
  return true;
}

/** `read again`: the part was held, or what is to be sent next has changed. Undefined if this sender must give up. */
type Outcome = SendResult | 'read again' | undefined;

/** Sends on a platform that allows only so many messages after each one from the person. */
export class QuotaSender {
  /** Undefined on a channel without a quota. It first frees what the person's latest message asks for. */
  static async open(context: SessionContext, conversation: string): Promise<QuotaSender | undefined> {
    const latest = context.capabilitiesOf(channelOf(conversation))?.quota && (await latestTurn(context, conversation));
    if (!latest || !quotaOf(context, latest)) return undefined;
    await releaseHeld(context, latest);
    return new QuotaSender(context, latest.id);
  }

  private constructor(
    private readonly context: SessionContext,
    private readonly latestId: string,
  ) {}

  /** False once the person has written again. */
  async isCurrent(conversation: string): Promise<boolean> {
    return (await latestTurn(this.context, conversation))?.id === this.latestId;
  }

  async send(right: SendRight, part: Part, index: number): Promise<Outcome> {
    const { context } = this;
    const { turn } = right;
    const latest = await latestTurn(context, turn.conversation);
    if (latest?.id !== this.latestId) return 'read again';
    const { begun, open, headStartMs } = await slotsFor(context, latest, partKey(turn, index));
    if (begun) return this.reply(turn, part, index, begun, begun.message?.text !== part.markup);

    const left = sendsLeft(context, latest);
    const slots = part.file ? [] : open;
    if (left + slots.length === 0) {
      const never = part.file && quotaOf(context, turn)?.sends === 0;
      return never ? { state: 'dead', error: 'this account can only answer with text' } : this.hold(turn, index);
    }
    const mayBeLast = left + slots.length === 1 || (slots.length === 1 && quotaOf(context, turn)?.doubtful);
    if (mayBeLast && isRunPost(turn) && (await this.joinRun(turn, part, index, slots[0]))) return 'read again';
    const ownRest = turn.parts.slice(index + 1).some((later) => later.state === 'pending' && isOwed(later));
    const offersRest = left + slots.length === 1 && (ownRest || (await this.othersWait(turn)));
    if (offersRest && !isOwed(part)) return this.hold(turn, index);
    if (slots[0]) return (await right.confirm()) ? this.reply(turn, part, index, slots[0], offersRest) : undefined;
    if (headStartMs > 0) {
      await sleep(headStartMs, context.halted);
      if (!(await this.isCurrent(turn.conversation))) return 'read again';
    }
    // An offer in place of a file must not be all that a message ever gets.
    return this.push(right, part, index, latest, offersRest && (!part.file || latest.quotaUsed !== undefined));
  }

  /** Leaves a workflow's message to its next one, where they fit together. True if what is to be sent has changed. */
  private async joinRun(post: Turn, part: Part, index: number, slot: PassiveReply | undefined): Promise<boolean> {
    const { context } = this;
    await awaitRuns(context, post.conversation, slot ? slot.until - SLOT_MARGIN_MS : part.queuedAt + RUN_WAIT_MS);
    if (!(await this.isCurrent(post.conversation))) return true;
    const capabilities = context.capabilitiesOf(post.channel);
    return joinToNext(context, post, index, capabilities ? formatWithinQuota(capabilities).limit : 0);
  }

  private async reply(turn: Turn, part: Part, index: number, slot: PassiveReply, offers: boolean): Promise<Outcome> {
    const { context } = this;
    const message = toOutbound(turn, offers ? this.withOffer(turn, part) : part, index, false);
    if (!(await offerPassiveReply(context, slot, message))) return 'read again';
    context.tracer.start(turn.id, 'send', turn.channel, { part: index, passive: true }).end();
    if (offers) await this.holdOffered(turn, index + 1);
    return { state: 'sent' };
  }

  private async push(right: SendRight, part: Part, index: number, latest: Turn, offers: boolean): Promise<Outcome> {
    const { context } = this;
    const { turn } = right;
    // A file cannot carry the offer, so the last send is the offer alone.
    const inPlace = offers && part.file !== undefined;
    const route = {
      id: inPlace ? `${latest.id}#offer` : turn.id,
      address: { ...turn.address, ticket: latest.address.ticket ?? turn.address.ticket },
    };
    const sender = new PartSender(context, right, offers ? this.withOffer(turn, part) : part, index, route);
    // A push that keeps failing must give way to a new message, whose response may be able to carry the part.
    const result = await sender.send(() => this.isCurrent(turn.conversation));
    if (!result && !context.draining.aborted && !right.lost) return 'read again';
    if (result?.state === 'held') {
      // The platform's count outranks ours.
      await this.count(latest, { set: { quotaUsed: SPENT } });
      return this.hold(turn, index, context.redact(result.error));
    }
    if (result?.state !== 'sent') return result;
    // If the person wrote during the retries, it is their new quota that the send has used.
    const charged = (await persist(context, () => latestTurn(context, turn.conversation))) ?? latest;
    if (Number.isFinite(sendsLeft(context, charged))) await this.count(charged, { increment: { quotaUsed: 1 } });
    if (offers) await this.holdOffered(turn, inPlace ? index : index + 1);
    return inPlace ? 'read again' : result;
  }

  private async othersWait({ id, conversation }: Turn): Promise<boolean> {
    const { turns } = this.context;
    if ((await turns.count({ queue: conversation })) > 0) return true;
    const waiting = await turns.find({ outbox: conversation }, { project: ['parts'] });
    return waiting.some(
      (other) => other.id !== id && other.parts.some((part) => part.state === 'pending' && isOwed(part)),
    );
  }

  private withOffer({ channel }: Turn, { file, ...part }: Part): Part {
    const hint = this.context.setup.directory.sayOn(channel)('more.hint');
    if (file) return { ...part, markup: hint };
    return { ...part, markup: `${part.markup}\n\n${hint}`, plain: part.plain && `${part.plain}\n\n${hint}` };
  }

  /** A message that came before the offer was out is no answer to it, and has renewed the quota. */
  private async holdOffered({ id, conversation }: Turn, from: number): Promise<void> {
    if (await persist(this.context, () => this.isCurrent(conversation)))
      await hold(this.context, id, { after: this.latestId, from, offered: true });
  }

  private async hold({ id }: Turn, from: number, error?: string): Promise<'read again'> {
    await hold(this.context, id, { after: this.latestId, from, error });
    return 'read again';
  }

  private async count({ id }: Turn, change: Change<Turn>): Promise<void> {
    await persist(this.context, () => this.context.turns.update({ id }, change));
  }
}
