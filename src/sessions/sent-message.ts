import type { CollectionSpec } from '../store/collection.js';

/** The ids of the bot's messages, on platforms where a reply names its parent only by id. */
export interface SentMessage {
  id: string;
  turn?: string;
  part?: number;
  /** The post that it is, or is under. */
  post?: { id: string; chat: string };
  expiresAt: number;
}

export const sentMessageSpec: CollectionSpec<SentMessage> = {
  name: 'sentMessages',
  fields: { expiresAt: 'number' },
  expiry: 'expiresAt',
};
