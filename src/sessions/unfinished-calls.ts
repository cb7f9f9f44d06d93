import { codeSpan } from '../core/values.js';
import { unfinishedWrites } from '../skills/call-record.js';
import { closeApprovals } from './approvals/request.js';
import { audit } from './audit.js';
import type { SessionContext } from './context.js';
import type { Setting } from './directory.js';
import type { TurnJournal } from './journal.js';
import type { Ending } from './reply.js';
import type { Turn } from './turn.js';

/** A turn can end without coming back to a call that an earlier run of it began, or asked approval for. */
export async function closeCalls(
  context: SessionContext,
  turn: Turn,
  setting: Setting | undefined,
  { state, error }: Ending,
): Promise<void> {
  for (const event of unfinishedWrites(turn.id, turn.journal ?? [], setting?.caller)) await audit(context, turn, event);
  const shutOut = state === 'ignored' && setting?.allowed === false;
  const why = shutOut
    ? `the requester ${setting.block ? 'is blocked' : 'has lost access'}`
    : (error ?? `it was ${state}`);
  await closeApprovals(context, turn, why);
}

/** A turn that did not answer may still have changed something, and the person and later prompts must know. */
export function withWritesNoted(
  context: SessionContext,
  turn: Turn,
  setting: Setting | undefined,
  journal: TurnJournal,
  ending: Ending,
): Ending {
  const whole = ending.accounted || (ending.state === 'answered' && ending.error === undefined);
  if (whole || journal.writes.length === 0 || !ending.reply || !setting) return ending;
  const text = `${ending.reply.text}\n\n${setting.say('note.writes', { skills: journal.writes.map(codeSpan).join(', ') })}`;
  const asked = context.redact(turn.mergedText ?? turn.text);
  const messages = [{ role: 'user', text: asked } as const, { role: 'assistant', text } as const];
  return {
    ...ending,
    reply: { text },
    exchange: ending.exchange ?? { sender: setting.caller.id, agent: setting.host, messages },
  };
}
