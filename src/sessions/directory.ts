import { isTimeZone } from '../config/fields.js';
import type { Caller, Chat } from '../core/caller.js';
import type { Address, Sender } from '../core/message.js';
import { clip, joinKey } from '../core/values.js';
import { messagesIn, type Say } from '../text/messages.js';
import { type ApiKey, apiKeysOf, userIdOf } from './api/keys.js';
import { type AccountRef, accountKey, type Block } from './identity/account.js';
import { type ChannelPolicy, channelPolicySchema, type SessionConfig } from './schema.js';
import { conversationOf, type Place } from './turn.js';

/** One sender in one chat. `Directory` gives what config says, and `identify` adds the platforms, links and blocks. */
export interface Setting {
  policy: ChannelPolicy;
  caller: Caller;
  chat: Chat;
  allowed: boolean;
  /** A platform has not said whether they hold a role, so they may have more rights than this shows. */
  unsure?: boolean;
  /** With one, they are not allowed and hold no role. */
  block?: Block;
  /** The account that theirs has joined, or those that have joined it. */
  links?: AccountRef[];
  /** Every account and person that the sender is, or ever was linked with. Two senders who share one are the same human. */
  selves: string[];
  host: string;
  respond: ChannelPolicy['groups']['respond'];
  say: Say;
}

const MAX_NAME_CHARS = 64;

/** Looks up people and chats. */
export class Directory {
  readonly apiKeys: ApiKey[];
  private readonly keysByChannel: Map<string, ApiKey>;
  private readonly channels: Map<string, ChannelPolicy>;
  private readonly people = new Map<string, string>();
  private readonly personNames: Set<string>;
  private readonly chats = new Map<string, string>();

  constructor(
    private readonly config: SessionConfig,
    private readonly defaultAgent: string,
  ) {
    this.channels = new Map(Object.entries(config.channels));
    this.apiKeys = apiKeysOf(config);
    this.keysByChannel = new Map(this.apiKeys.map((key) => [key.channel, key]));
    for (const { channel } of this.apiKeys)
      this.channels.set(channel, channelPolicySchema.parse({ allow: 'everyone', burst: 'queue', streaming: false }));
    this.personNames = new Set(Object.keys(config.people).map((name) => name.toLowerCase()));
    for (const [name, { accounts }] of Object.entries(config.people)) {
      for (const [channel, id] of Object.entries(accounts)) this.people.set(joinKey(channel, id), name);
    }
    for (const [name, { channel, id, thread }] of Object.entries(config.chats)) {
      this.chats.set(conversationOf(channel, { chat: id, thread }), name);
    }
  }

  /** Undefined if the channel is no longer in the config. `first` is the account that the sender's has joined. */
  settingOf(
    channel: string,
    address: Address,
    sender: Sender,
    first?: AccountRef & Pick<Sender, 'attrs'>,
  ): Setting | undefined {
    const policy = this.channels.get(channel);
    if (!policy) return undefined;
    const own = { channel, id: sender.id };
    const person = this.personOf(first ?? own);
    const { roles = [], attrs: listedAttrs = {}, timezone } = (person && this.config.people[person]) || {};
    const attrs = { ...first?.attrs, ...sender.attrs, ...listedAttrs };
    const chatName = this.chats.size > 0 ? this.nameOf(channel, address) : undefined;
    const listed = chatName === undefined ? undefined : this.config.chats[chatName];
    const silent = policy.groups.only === 'listed' && !listed;
    const identity = this.identityOf(first ?? own);
    const ownKey = accountKey(own);
    const setting: Setting = {
      policy,
      caller: {
        id: sender.id,
        channel,
        person,
        name: person ?? this.guestName(sender),
        roles,
        attrs,
        identity,
        timezone:
          timezone ?? (attrs.timezone && isTimeZone(attrs.timezone) ? attrs.timezone : this.config.server.timezone),
      },
      selves: ownKey === identity ? [ownKey] : [ownKey, identity],
      chat: { id: address.chat, thread: address.thread, group: address.group, name: chatName },
      allowed: policy.allow === 'everyone' || person !== undefined,
      host: listed?.agent ?? policy.agent ?? this.defaultAgent,
      respond: silent ? 'never' : (listed?.respond ?? policy.groups.respond),
      say: this.sayOn(channel),
    };
    const key = this.keysByChannel.get(channel);
    return key ? withinScope(setting, key, address) : setting;
  }

  /** The key whose calls are the turns of this channel. */
  apiKeyOn(channel: string): ApiKey | undefined {
    return this.keysByChannel.get(channel);
  }

  /** An entry of `channels`, or the channel of an API key. */
  hasChannel(channel: string): boolean {
    return this.channels.has(channel);
  }

  personOf({ channel, id }: AccountRef): string | undefined {
    return this.people.get(joinKey(channel, id));
  }

  identityOf(account: AccountRef): string {
    const person = this.personOf(account);
    return person === undefined ? accountKey(account) : joinKey('person', person);
  }

  accountsOf(person: string | undefined): AccountRef[] {
    const accounts = person === undefined ? undefined : this.config.people[person]?.accounts;
    return Object.entries(accounts ?? {}).map(([channel, id]) => ({ channel, id }));
  }

  /** Where an entry of `chats` is. Undefined if there is none of that name. */
  placeOf(name: string): Place | undefined {
    const chat = Object.hasOwn(this.config.chats, name) ? this.config.chats[name] : undefined;
    if (!chat) return undefined;
    const { channel, id, thread, direct = this.people.has(joinKey(channel, id)) } = chat;
    return { channel, address: { chat: id, thread, group: !direct } };
  }

  sayOn(channel: string): Say {
    return messagesIn(this.channels.get(channel)?.locale ?? this.config.server.locale);
  }

  /** A thread that is not listed itself belongs to its chat. */
  private nameOf(channel: string, address: Address): string | undefined {
    const { chats } = this;
    return chats.get(conversationOf(channel, address)) ?? chats.get(conversationOf(channel, { chat: address.chat }));
  }

  /** Someone who takes a listed person's name must not read as that person. */
  private guestName(sender: Sender): string {
    const name = displayName(sender);
    return this.personNames.has(name.toLowerCase()) ? `${name} (unverified)` : name;
  }
}

/** An API's users hold their key's roles, and reach only its agents. */
function withinScope(setting: Setting, key: ApiKey, { agent }: Address): Setting {
  const { caller, host } = setting;
  const allowed = agent === undefined || key.agents.includes(agent);
  const unnamed = caller.id === userIdOf(key, undefined) || undefined;
  return { ...setting, caller: { ...caller, roles: key.roles, unnamed }, allowed, host: (allowed && agent) || host };
}

/** People choose their own names, which end up in prompts, so a name is one short line. */
function displayName({ id, name = '' }: Sender): string {
  return (
    clip(
      name
        .toWellFormed()
        .replace(/[\s\p{Cc}]+/gu, ' ')
        .trim(),
      MAX_NAME_CHARS,
    ) || id
  );
}
