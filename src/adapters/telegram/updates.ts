import { z } from 'zod';
import type { Address, InboundMessage, Sender } from '../../core/message.js';
import { SECOND } from '../../core/time.js';
import { escapeRegExp, joinKey } from '../../core/values.js';
import { attachmentsOf, mediaSchema } from './media.js';

const id = z.union([z.number(), z.string().max(64)]).transform(String);
const userSchema = z.object({
  id,
  is_bot: z.boolean().optional(),
  first_name: z.string().optional(),
  last_name: z.string().optional(),
  username: z.string().optional(),
});
const entitiesSchema = z.array(z.object({ type: z.string(), user: z.object({ id }).optional() })).optional();
const placeSchema = z.looseObject({
  message_id: id.optional(),
  message_thread_id: id.optional(),
  is_topic_message: z.boolean().optional(),
  chat: z.object({ id, type: z.string().default('private') }),
});
const contentSchema = mediaSchema.extend({
  from: userSchema.optional(),
  /** Set for an anonymous admin or a channel. `from` is then a placeholder that they all share. */
  sender_chat: z.object({}).optional(),
  text: z.string().optional(),
  caption: z.string().optional(),
});
const messageSchema = placeSchema.extend({
  ...contentSchema.shape,
  date: z.number().optional(),
  entities: entitiesSchema,
  caption_entities: entitiesSchema,
  media_group_id: id.optional().catch(undefined),
  is_automatic_forward: z.boolean().optional(),
  reply_to_message: contentSchema.extend({ message_id: id.optional() }).optional().catch(undefined),
  /** The part of the parent that the person picked out. */
  quote: z.object({ text: z.string() }).optional(),
});

export const updateSchema = z.compile(
  z.object({
    update_id: z.int(),
    message: messageSchema.optional(),
    callback_query: z
      .object({ id, from: userSchema, data: z.string().max(64).optional(), message: placeSchema.optional() })
      .optional(),
  }),
);
export type Update = z.infer<typeof updateSchema>;

export const botSchema = z.object({
  id,
  username: z.string().default(''),
  can_read_all_group_messages: z.boolean().optional(),
});
export type Bot = z.infer<typeof botSchema>;

/** Undefined for what nobody said, such as someone joining, and for another bot's command. */
export function translate({ update_id, message, callback_query: press }: Update, bot: Bot): InboundMessage | undefined {
  const event = { account: bot.id, key: String(update_id) };
  if (press?.message && press.data !== undefined) {
    return { ...event, address: addressOf(press.message), sender: senderOf(press.from), text: '', button: press.data };
  }
  if (!message?.from || message.is_automatic_forward) return undefined;
  const attachments = attachmentsOf(message);
  const written = message.text ?? message.caption;
  if (written === undefined && attachments.length === 0) return undefined;
  const address = addressOf(message);
  const addressee = /^\/\w+@(\w+)/.exec(written ?? '')?.[1];
  if (address.group && addressee && addressee.toLowerCase() !== bot.username.toLowerCase()) return undefined;

  const { text, named } = readMention(written ?? '', bot);
  const entities = message.entities ?? message.caption_entities ?? [];
  // Every message in a topic "replies" to the message that created the topic.
  const replied = message.reply_to_message?.forum_topic_created ? undefined : message.reply_to_message;
  return {
    ...event,
    address,
    sender: { ...senderOf(message.from), ...(message.sender_chat && { bot: true }) },
    text,
    attachments,
    album: message.media_group_id,
    quote: replied && {
      text: message.quote?.text ?? replied.text ?? replied.caption ?? '',
      from: replied.from?.id === bot.id ? 'you' : replied.from && senderOf(replied.from).name,
      senderId: replied.sender_chat || replied.from?.is_bot ? undefined : replied.from?.id,
      attachments: attachmentsOf(replied),
    },
    above: replied?.message_id && replied.from?.id === bot.id ? [joinKey(address.chat, replied.message_id)] : [],
    sentAt: message.date && message.date * SECOND,
    mentioned:
      named ||
      entities.some(({ type, user }) => type === 'text_mention' && user?.id === bot.id) ||
      replied?.from?.id === bot.id,
  };
}

/** A mention is removed only at either end. In between, it is part of what the person is saying. */
function readMention(written: string, { username }: Bot): { text: string; named: boolean } {
  if (username === '' || !written.includes('@')) return { text: written, named: false };
  const name = `@${escapeRegExp(username)}\\b`;
  const text = written.trim().replace(new RegExp(`^(/\\w+)${name}|^${name}[,:]?|\\s${name}$`, 'gi'), '$1');
  return { text, named: text !== written.trim() || new RegExp(`(?<![\\w@/])${name}`, 'i').test(text) };
}

function addressOf({ chat, message_id, message_thread_id, is_topic_message }: z.infer<typeof placeSchema>): Address {
  // Outside topics, the thread id only marks a chain of replies.
  return {
    chat: chat.id,
    thread: is_topic_message ? message_thread_id : undefined,
    group: chat.type !== 'private',
    replyTo: message_id,
  };
}

function senderOf(user: z.infer<typeof userSchema>): Sender {
  return {
    id: user.id,
    name: [user.first_name, user.last_name].filter(Boolean).join(' ') || user.username,
    bot: user.is_bot,
  };
}
