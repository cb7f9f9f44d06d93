import type { InboundMessage, OutboundMessage } from '../core/message.js';
import { MINUTE, SECOND, sleep } from '../core/time.js';
import { joinKey } from '../core/values.js';
import type { SessionContext } from './context.js';
import { owesAnswer, quotaOf, retryUnseen } from './held.js';
import type { PassiveReply } from './passive-reply.js';
import { persist } from './persist.js';
import { conversationOf, type Turn, turnIdOf } from './turn.js';

// A webhook and the conversation's sender may be in different processes, so they meet in the store: the webhook opens
// a slot, the sender offers it a part, and the webhook takes that. Each step is one conditional update.

/** Long enough for a platform's repeated deliveries. */
const SLOT_LIFE_MS = 10 * MINUTE;
/** After this, a webhook that has not taken its offer is taken for dead. */
const TAKE_GRACE_MS = SECOND;
/** A reply in a response travels more slowly than the send after it. */
const HEAD_START_MS = 500;
/** Hints can be lost. */
const RECHECK_MS = 250;

/** The webhook's side. */
export async function awaitPassiveReply(
  context: SessionContext,
  channel: string,
  message: InboundMessage,
  waitMs: number,
  accept: () => Promise<void>,
): Promise<OutboundMessage | undefined> {
  const { passiveReplies: slots, turns } = context;
  const id = turnIdOf(channel, message);
  const conversation = conversationOf(channel, message.address);
  const until = Date.now() + waitMs;
  // Opened first, or a quick answer would be sent the other way.
  const slot = { id, conversation, state: 'waiting' as const, until, expiresAt: until + SLOT_LIFE_MS };
  const reopened =
    !(await slots.insert(slot)) &&
    (await slots.update({ id, state: { in: ['waiting', 'closed'] } }, { set: { state: 'waiting', until } }));
  try {
    await accept();
    if (reopened) await retryUnseen(context, conversation);
    const answers = async (): Promise<boolean> =>
      (await turns.get(id)) !== undefined && owesAnswer(context, conversation);
    await waitOn(context, id, until, async (slot) => slot?.state === 'waiting' && answers());
  } finally {
    await slots.update({ id, state: 'waiting' }, { set: { state: 'closed' } });
  }
  // From here `until` says when the response left.
  const ended = (await move(context, id, 'offered', { state: 'taken', until: Date.now() })) ?? (await slots.get(id));
  if (ended?.state === 'taken') return ended.message;

  const quota = quotaOf(context, { channel, address: message.address });
  const noOtherWay = quota?.sends === 0 || quota?.doubtful;
  if (!noOtherWay || !(await turns.get(id)) || !(await owesAnswer(context, conversation))) return undefined;
  const text = context.setup.directory.sayOn(channel)('more.wait');
  return { key: `${id}#wait`, text, plain: true, buttons: [] };
}

/** What the conversation's webhooks mean for one part. */
export interface Slots {
  /** The one that this part was already offered to, before a crash. */
  begun: PassiveReply | undefined;
  /** Oldest first. */
  open: PassiveReply[];
  /** How long another kind of send must wait, so that it does not overtake a reply. */
  headStartMs: number;
}

export async function slotsFor({ passiveReplies, turns }: SessionContext, latest: Turn, key: string): Promise<Slots> {
  const slots = await passiveReplies.find(
    { conversation: latest.conversation },
    { sort: { until: 'desc' }, limit: 20 },
  );
  const open: PassiveReply[] = [];
  for (const slot of slots.filter(({ state, until }) => state === 'waiting' && until > Date.now())) {
    // A slot opens before its message is stored, and that message may change what is to be sent.
    const turn = await turns.get(slot.id);
    if (turn && turn.receivedAt <= latest.receivedAt) open.unshift(slot);
  }
  const takenAt = slots.find(({ state }) => state === 'taken')?.until ?? 0;
  return {
    begun: slots.find(({ message, state }) => message?.key === key && (state === 'offered' || state === 'taken')),
    open,
    // The clock that wrote it may be ahead of this one.
    headStartMs: Math.min(HEAD_START_MS, takenAt + HEAD_START_MS - Date.now()),
  };
}

/** The sender's side. True once the webhook has taken the message, which it may have done before a crash. */
export async function offerPassiveReply(
  context: SessionContext,
  { id, until }: PassiveReply,
  message: OutboundMessage,
): Promise<boolean> {
  await persist(context, () => move(context, id, 'waiting', { state: 'offered', message }));
  await waitOn(context, id, until + TAKE_GRACE_MS, async (slot) => slot?.state === 'offered');
  await persist(context, () => move(context, id, 'offered', { state: 'closed' }));
  const slot = await context.passiveReplies.get(id);
  return slot?.state === 'taken' && slot.message?.key === message.key;
}

async function move(
  { passiveReplies, coordinator }: SessionContext,
  id: string,
  state: PassiveReply['state'],
  set: Partial<PassiveReply>,
): Promise<PassiveReply | undefined> {
  const moved = await passiveReplies.update({ id, state }, { set });
  if (moved) await coordinator.publish(joinKey('passive', id), '');
  return moved;
}

async function waitOn(
  { passiveReplies, coordinator, halted }: SessionContext,
  id: string,
  until: number,
  stillWaiting: (slot: PassiveReply | undefined) => Promise<boolean>,
): Promise<void> {
  let hint = new AbortController();
  const unsubscribe = await coordinator.subscribe(joinKey('passive', id), () => hint.abort());
  try {
    while (!halted.aborted && Date.now() < until && (await stillWaiting(await passiveReplies.get(id)))) {
      await sleep(Math.min(RECHECK_MS, until - Date.now()), hint.signal);
      hint = new AbortController();
    }
  } finally {
    unsubscribe();
  }
}
