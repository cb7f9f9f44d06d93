import { spokenOnly } from '../agents/prompt.js';
import type { ChatMessage } from '../core/chat.js';
import type { SessionContext } from './context.js';
import type { Past } from './session-cache.js';
import { withPosts } from './threads.js';
import type { Exchange } from './turn.js';

/** Fixed, so that a turn costs the same however long the conversation is. */
export const MAX_EXCHANGES = 40;
const MAX_STORED_BYTES = 100_000;
const LATEST = { sort: { receivedAt: 'desc' }, limit: MAX_EXCHANGES } as const;

export interface History {
  /** The latest exchanges since the last `/reset`, oldest first, with the post that they are about. */
  exchanges: Exchange[];
  floor: string | undefined;
  pace: Exchange['pace'];
  /** The sender's last turn, if it holds only their floor and pace, which the next one carries on. */
  bookkeeping: string | undefined;
  /** The turns that it was made from, the latest first. */
  turns: Past[];
}

/** `under` is the post that the message is under. */
export async function loadHistory(
  context: SessionContext,
  conversation: string,
  sender: string,
  under?: string,
): Promise<History> {
  const latest = await context.sessionCache.read(conversation, LATEST);
  const remembered: Past[] = [];
  const exchanges: Exchange[] = [];
  let [post, forgotten] = [under, false];
  let last: Past | undefined;
  let floor: string | undefined;
  for (const past of latest) {
    const { exchange } = past;
    forgotten ||= exchange?.reset === true;
    if (!last && exchange?.sender === sender) [last, floor] = [past, forgotten ? undefined : exchange.floor];
    if (forgotten) continue;
    remembered.push(past);
    if (exchange) exchanges.push(exchange);
    // A follow-up need not be a reply.
    if (exchange?.under) post ??= exchange.under;
  }
  return {
    exchanges:
      post === undefined
        ? exchanges.reverse()
        : await withPosts(context, remembered.reverse(), post, under !== undefined),
    turns: latest,
    floor,
    pace: last?.exchange?.pace,
    bookkeeping: last?.exchange?.messages.length === 0 && !last.exchange.reset ? last.id : undefined,
  };
}

/** An exchange with very large results is kept as question and answer alone. Its trace has the rest. */
export function storable(messages: ChatMessage[]): ChatMessage[] {
  const plain = messages.every((message) => message.role !== 'tool' && !('native' in message));
  return plain || Buffer.byteLength(JSON.stringify(messages)) <= MAX_STORED_BYTES ? messages : spokenOnly(messages);
}
