import type { Answer } from '../agents/agents.js';
import { suggestFollowUps } from '../agents/follow-ups.js';
import { describeError } from '../core/errors.js';
import { SECOND, withTimeout } from '../core/time.js';
import type { Span } from '../core/trace.js';
import type { Say } from '../text/messages.js';
import type { SessionContext } from './context.js';
import { newButtonKey, toParts } from './reply.js';
import { DELIVERY_QUEUE, type Turn } from './turn.js';

const TIMEOUT_MS = 20 * SECOND;

/** Adds suggested questions to a finished turn. They are optional, so they delay nothing and survive no crash. */
export async function offerFollowUps(
  context: SessionContext,
  turn: Turn,
  answer: Answer,
  say: Say,
  span: Span,
): Promise<void> {
  const { model, config } = answer.agent;
  if (!model || !config.followUps || answer.failed) return;
  const { id, conversation, receivedAt } = turn;
  const movedOn = async (): Promise<boolean> =>
    (await context.turns.count({ conversation, receivedAt: { gt: receivedAt } })) > (turn.absorbed?.length ?? 0);
  try {
    if (await movedOn()) return;
    const questions = await withTimeout(TIMEOUT_MS, context.draining, (signal) =>
      suggestFollowUps(model, answer.messages, signal, span),
    );
    if (questions.length === 0 || (await movedOn())) return;
    const parts = toParts(
      context,
      turn.channel,
      {
        text: say('followUps'),
        choices: questions.map((text) => ({ label: text, text })),
      },
      'followUps',
    );
    await context.turns.update(
      { id },
      { push: { parts }, set: { outbox: conversation, buttonKey: newButtonKey() }, increment: { revision: 1 } },
    );
    await context.coordinator.wake(DELIVERY_QUEUE, conversation);
  } catch (error) {
    if (!context.draining.aborted)
      context.log.warn({ turn: id, error: describeError(error) }, 'no follow-up suggestions');
  }
}
