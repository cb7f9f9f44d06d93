/** Who a turn acts for. Built from config and the platform's word, never from message text. */
export interface Caller {
  /** The account's id on its channel. */
  id: string;
  channel: string;
  /** The entry in `people`, if the account is listed there. */
  person?: string;
  name: string;
  roles: string[];
  attrs: Record<string, string>;
}

export interface Chat {
  id: string;
  thread?: string;
  group: boolean;
  /** The entry in `chats`, if it is listed there. */
  name?: string;
}

/** The role that every caller holds. */
export const EVERYONE = 'everyone';
