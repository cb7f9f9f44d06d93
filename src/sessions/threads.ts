import type { Address, InboundMessage } from '../core/message.js';
import { joinKey } from '../core/values.js';
import type { SessionContext } from './context.js';
import type { SentMessage } from './sent-message.js';
import type { Past } from './session-cache.js';
import type { Exchange, Turn } from './turn.js';

// A post is a turn that the server began. Its thread is all that is said under it or in reply to it: those turns name
// it in `under`, and so does the record of each message that the bot sends for them.

/** Of the turns under a post, those that are searched for the server's later word on it. */
const LATER_POSTS = 10;

/** The post that a turn's messages belong to. */
export function postOf({ id, under, unprompted, address }: Turn): SentMessage['post'] {
  const post = under ?? (unprompted ? id : undefined);
  return post === undefined ? undefined : { id: post, chat: address.chat };
}

/** The id of the post that a message is under, or replies to. It is always one of the same chat. */
export async function postAbove(
  { sentMessages }: SessionContext,
  channel: string,
  { above, parentId, address, sender }: InboundMessage,
): Promise<string | undefined> {
  if (sender.bot) return undefined;
  for (const messageId of new Set(above ?? (parentId === undefined ? [] : [parentId]))) {
    const post = (await sentMessages.get(joinKey(channel, messageId)))?.post;
    if (post?.chat === address.chat) return post.id;
  }
  return undefined;
}

/**
 * Where a turn's parts go. Undefined while the post that they go under is still being written. Once written, that is
 * ahead of them in the outbox, so one with no message was lost, and they stand alone.
 */
export async function addressUnder({ turns }: SessionContext, turn: Turn): Promise<Address | undefined> {
  const { under, unprompted, address, conversation } = turn;
  const post = under !== undefined && unprompted ? await turns.get(under) : undefined;
  if (post?.conversation !== conversation) return address;
  const first = post.parts.find(({ messageId }) => messageId !== undefined);
  if (first?.messageId === undefined) {
    const coming = post.queue !== undefined || post.parts.some(({ state }) => state === 'pending');
    return coming ? undefined : address;
  }
  const [title = ''] = (first.plain ?? first.markup).trim().split('\n');
  return { ...address, under: { messageId: first.messageId, title } };
}

/** A conversation's exchanges, with those of a post and of the server's later posts under it, before the talk of them. */
export async function withPosts(
  { turns }: SessionContext,
  remembered: Past[],
  id: string,
  pinned: boolean,
): Promise<Exchange[]> {
  const [first, later] = await Promise.all([
    turns.find({ id }, { project: ['exchange'] }),
    turns.find(
      { under: id, unprompted: true },
      { sort: { receivedAt: 'desc' }, limit: LATER_POSTS, project: ['exchange'] },
    ),
  ]);
  const posts = [...first, ...later.reverse()];
  const others = remembered.flatMap((past) => (posts.some((post) => post.id === past.id) ? [] : (past.exchange ?? [])));
  const talk = others.findIndex(({ under }) => under === id);
  const brought = posts.flatMap(({ exchange }) => (exchange ? { ...exchange, pinned } : []));
  return others.toSpliced(talk === -1 ? others.length : talk, 0, ...brought);
}
