import type { Answer } from '../../agents/answer.js';
import type { ChatMessage } from '../../core/chat.js';
import { codeSpan } from '../../core/values.js';
import type { SessionContext } from '../context.js';
import type { Setting } from '../directory.js';
import type { TurnJournal } from '../journal.js';
import type { Ending } from '../reply.js';
import { checkText, type Source } from './check.js';

/** How the error of such an ending starts. */
export const BLOCKED_ANSWER = 'the guard blocked the answer: ';

type Answered = Ending & { answer?: Answer };

/** Replaces an ending in which an agent or a skill says what may not be said. The server's own replies pass. */
export async function guardEnding(
  context: SessionContext,
  ending: Answered,
  { setting, journal, ...source }: Source & { setting: Setting; journal: TurnJournal },
): Promise<Answered> {
  const { reply, exchange, answer } = ending;
  if (!context.setup.guard || !reply || !exchange || !(answer || exchange.messages.length > 0)) return ending;
  const { say, caller } = setting;
  const texts = [
    // What a model says beside its calls is kept in history too.
    ...exchange.messages.flatMap((message) => (message.role === 'assistant' && message.calls ? message.text : [])),
    reply.text,
    ...(reply.choices ?? []).flatMap(({ label, text }) => [label, text]),
  ];
  const block = await checkText(context, 'output', [...new Set(texts)].join('\n\n').trim(), { ...source, caller });
  if (!block) return ending;

  journal.files.clear();
  const text = say(block.message);
  // A failed turn tells the person of its writes by itself. Later prompts must know of them as well.
  const writes = journal.writes.length > 0 && say('note.writes', { skills: journal.writes.map(codeSpan).join(', ') });
  const [asked] = exchange.messages;
  const told: ChatMessage = { role: 'assistant', text: writes ? `${text}\n\n${writes}` : text };
  return {
    state: 'failed',
    reply: { text },
    exchange: { ...exchange, messages: asked ? [asked, told] : [] },
    error: [BLOCKED_ANSWER + block.reason, ending.error].filter(Boolean).join('; '),
  };
}
