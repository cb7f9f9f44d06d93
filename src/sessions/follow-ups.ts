import type { Answer } from '../agents/answer.js';
import { suggestFollowUps } from '../agents/follow-ups.js';
import { describeError } from '../core/errors.js';
import { SECOND, withTimeout } from '../core/time.js';
import type { Span } from '../core/trace.js';
import { BudgetReached, type Meter } from '../core/usage.js';
import { Spending } from './budgets/spending.js';
import type { SessionContext } from './context.js';
import type { Setting } from './directory.js';
import { checkText } from './guard/check.js';
import { newButtonKey, toParts } from './reply.js';
import { DELIVERY_QUEUE, type Turn } from './turn.js';

const TIMEOUT_MS = 20 * SECOND;

/** Adds suggested questions to a finished turn. They are optional, so they delay nothing and survive no crash. */
export async function offerFollowUps(
  context: SessionContext,
  turn: Turn,
  answer: Answer,
  setting: Setting,
  span: Span,
): Promise<void> {
  if (!answer.agent.config.followUps || turn.api) return;
  const { id, conversation, receivedAt } = turn;
  const movedOn = async (): Promise<boolean> =>
    (await context.turns.count({ conversation, receivedAt: { gt: receivedAt } })) > (turn.absorbed?.length ?? 0);
  try {
    if (await movedOn()) return;
    const questions = await followUpsOf(context, turn, answer, setting, span);
    if (questions.length === 0) return;
    if (await movedOn()) return;
    const parts = toParts(
      context,
      turn.channel,
      {
        text: setting.say('followUps'),
        choices: questions.map((text) => ({ label: text, text })),
      },
      'followUps',
    );
    // The answer may have buttons of its own.
    const buttonKey = (await context.turns.get(id))?.buttonKey ?? newButtonKey();
    await context.turns.update(
      // An erased turn has left its conversation.
      { id, conversation },
      { push: { parts }, set: { outbox: conversation, buttonKey }, increment: { revision: 1 } },
    );
    await context.coordinator.wake(DELIVERY_QUEUE, conversation);
  } catch (error) {
    report(context, turn, error);
  }
}

/** The questions that the guard lets through. Never rejects. */
export async function followUpsOf(
  context: SessionContext,
  turn: Turn,
  answer: Answer,
  setting: Setting,
  span: Span,
  meter: Meter = new Spending(context, setting).meter(answer.agent.name),
): Promise<string[]> {
  const { model, config } = answer.agent;
  if (!model || !config.followUps || answer.failed || answer.messages.length === 0) return [];
  try {
    const questions = await withTimeout(TIMEOUT_MS, context.draining, (signal) =>
      suggestFollowUps(model, answer.messages, { signal, span, meter }),
    );
    const source = { turn, caller: setting.caller, span, signal: context.draining };
    return (await checkText(context, 'output', questions.join('\n'), source)) ? [] : questions;
  } catch (error) {
    report(context, turn, error);
    return [];
  }
}

function report({ draining, log }: SessionContext, { id }: Turn, error: unknown): void {
  if (!draining.aborted && !(error instanceof BudgetReached))
    log.warn({ turn: id, error: describeError(error) }, 'no follow-up suggestions');
}
