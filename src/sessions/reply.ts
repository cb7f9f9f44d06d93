import { randomBytes } from 'node:crypto';
import type { OutboundMessage } from '../core/message.js';
import type { SessionContext } from './context.js';
import type { Choice, Exchange, Outcome, Part, Turn } from './turn.js';

export interface Reply {
  /** Markdown. */
  text: string;
  choices?: Choice[];
}

/** How a turn ends. */
export interface Ending {
  state: Outcome;
  reply?: Reply;
  exchange?: Exchange;
  /** For admins. */
  error?: string;
}

export function toParts(
  context: SessionContext,
  channel: string,
  { text, choices }: Reply,
  extra?: Part['extra'],
): Part[] {
  const queuedAt = Date.now();
  return context.render(channel, text).map(({ markup, plain }, index, all) => ({
    state: 'pending',
    queuedAt,
    extra,
    markup,
    plain: plain === markup ? undefined : plain,
    choices: index === all.length - 1 && choices?.length ? choices : undefined,
  }));
}

export function newButtonKey(): string {
  return randomBytes(12).toString('base64url');
}

/** The fields that record an ending. */
export function endingFields(
  context: SessionContext,
  turn: Turn,
  { state, reply, exchange, error }: Ending,
): Partial<Turn> {
  const parts = reply ? toParts(context, turn.channel, reply) : [];
  const now = Date.now();
  return {
    state,
    parts,
    outbox: parts.length > 0 ? turn.conversation : undefined,
    buttonKey: reply?.choices?.length ? newButtonKey() : undefined,
    exchange,
    history: exchange && turn.conversation,
    error: error && context.redact(error),
    troubleAt: error === undefined ? undefined : now,
    expiresAt: now + context.setup.config.privacy.retain.turns,
  };
}

export function partKey(turn: Pick<Turn, 'id'>, index: number): string {
  return `${turn.id}#${index}`;
}

export function toOutbound(turn: Turn, part: Part, index: number, plain: boolean): OutboundMessage {
  return {
    key: partKey(turn, index),
    text: plain ? (part.plain ?? part.markup) : part.markup,
    plain,
    buttons: (part.choices ?? []).map(({ label }, choice) => ({ label, data: `${turn.buttonKey}.${index}.${choice}` })),
  };
}

/**
 * Finds what a button stands for. Its data is only a reference, so a client cannot forge a meaning, and a long
 * text fits every platform.
 */
export async function findChoice(context: SessionContext, data: string): Promise<[Turn, Choice] | undefined> {
  const [buttonKey = '', index, choice] = data.split('.');
  const [turn] = await context.turns.find({ buttonKey }, { limit: 1 });
  const found = turn?.parts[Number(index)]?.choices?.[Number(choice)];
  return turn && found ? [turn, found] : undefined;
}
