import type { OutboundMessage } from '../core/message.js';
import type { CollectionSpec } from '../store/collection.js';

/** A webhook's response that can carry a reply. Its id is that of the turn that the webhook brought. */
export interface PassiveReply {
  id: string;
  conversation: string;
  state: 'waiting' | 'offered' | 'taken' | 'closed';
  until: number;
  message?: OutboundMessage;
  expiresAt: number;
}

export const passiveReplySpec: CollectionSpec<PassiveReply> = {
  name: 'passiveReplies',
  fields: { conversation: 'string', state: 'string', until: 'number', expiresAt: 'number' },
  indexes: [{ fields: ['conversation', 'until'] }],
  expiry: 'expiresAt',
};
