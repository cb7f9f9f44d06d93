import { spokenOnly } from '../agents/prompt.js';
import type { ChatMessage } from '../core/chat.js';
import type { SessionContext } from './context.js';
import type { Exchange } from './turn.js';

/** Fixed, so that a turn costs the same however long the conversation is. */
const MAX_EXCHANGES = 40;
const MAX_STORED_BYTES = 100_000;

/** The latest exchanges since the last `/reset`, oldest first. */
export async function loadHistory({ turns }: SessionContext, conversation: string): Promise<Exchange[]> {
  const latest = await turns.find(
    { history: conversation },
    { sort: { receivedAt: 'desc' }, limit: MAX_EXCHANGES, project: ['exchange'] },
  );
  const exchanges = latest.flatMap(({ exchange }) => exchange ?? []).reverse();
  return exchanges.slice(exchanges.findLastIndex(({ reset }) => reset) + 1);
}

/** An exchange with very large results is kept as question and answer alone. Its trace has the rest. */
export function storable(messages: ChatMessage[]): ChatMessage[] {
  const plain = messages.every((message) => message.role !== 'tool' && !('native' in message));
  return plain || Buffer.byteLength(JSON.stringify(messages)) <= MAX_STORED_BYTES ? messages : spokenOnly(messages);
}
