import { abridge, clip, codeBlock } from '../../core/values.js';
import type { SkillResult } from '../../skills/result.js';
import { asText, MAX_POSTED_CHARS, readable } from '../../text/as-text.js';
import type { Say } from '../../text/messages.js';
import type { Redact } from '../../text/redactor.js';
import type { Fault } from '../failure.js';
import type { End, NodeRecord } from '../stored.js';
import type { StepJournal } from './step-journal.js';

const MAX_TOLD_CHARS = 8000;
const MAX_RECALLED_MESSAGES = 10;

/** `text` is for a model, or the history. `reply` is for a person who started it directly. */
export function succeededResult({ outputs, reply }: End, journal: StepJournal, say: Say, redact: Redact): SkillResult {
  const latest = (records: NodeRecord[]): NodeRecord[] =>
    records.toSorted((a, b) => a.startedAt - b.startedAt).slice(-MAX_RECALLED_MESSAGES);
  const sent = latest(journal.messages).map(lineOf);
  const given = Object.keys(outputs).length > 0 ? outputs : undefined;
  const own = reply ?? (given && showOutputs(given, journal, redact));
  const shown = own || (sent.length > 0 ? '' : say('workflow.done'));
  const dialogue = [...latest([...journal.messages, ...journal.questions]).map(lineOf), readable(shown)];
  const text = JSON.stringify({
    outputs: given,
    reply: reply ? readable(reply) : undefined,
    alreadySentToThePerson: sent.length > 0 ? sent : undefined,
  });
  return {
    status: 'ok',
    text: text === '{}' ? 'It ran to its end.' : text,
    reply: redact(shown),
    spoken: clip(redact(dialogue.filter(Boolean).join('\n\n')), MAX_POSTED_CHARS),
  };
}

function lineOf({ type, input, output }: NodeRecord): string {
  if (type === 'message') return String(output?.text);
  return `${readable((input as { text: string }).text)} (They answered: ${JSON.stringify(output?.answer)})`;
}

function showOutputs(outputs: End['outputs'], { markdown }: StepJournal, redact: Redact): string {
  const [only, ...others] = Object.values(outputs);
  if (typeof only !== 'string' || only.trim() === '' || others.length > 0)
    return codeBlock(abridge(redact(JSON.stringify(outputs, null, 2)), MAX_TOLD_CHARS), 'json');
  const prose = markdown.get(only);
  return prose === undefined ? asText(abridge(redact(only), MAX_TOLD_CHARS)) : abridge(redact(prose), MAX_POSTED_CHARS);
}

export function failedResult({ kind, node, message, told }: Fault, journal: StepJournal, redact: Redact): SkillResult {
  const writes = new Set([...journal.entries.values()].flatMap(({ write }) => write ?? []));
  // By name, since a resumed run has them in another order.
  const done = writes.size > 0 ? ` (writes that it had started: ${[...writes].sort().join(', ')})` : '';
  return {
    status: kind === 'unknown' ? 'unknown' : 'failed',
    text: redact(`${node === undefined ? '' : `${node}: `}${message}${done}`),
    reply: told && redact(told),
  };
}
