import { isDeepStrictEqual } from 'node:util';
import { holdsAny } from '../../core/caller.js';
import type { Sender } from '../../core/message.js';
import type { SessionContext, Setup } from '../context.js';
import type { Setting } from '../directory.js';
import { triggerSetting } from '../trigger-turn.js';
import type { Place } from '../turn.js';
import { type Account, accountKey, accountOf, blockOn, isAccountKey } from './account.js';
import { type Patience, platformRoles } from './roles.js';

type Speaker = Place & { sender: Sender };

interface Records {
  own?: Account;
  /** The account that the sender has joined, while that link counts. */
  first?: Account;
}

/** Who a sender is and what they may do, just now. Undefined if the channel is no longer in the config. */
export async function identify(
  context: SessionContext,
  speaker: Speaker & { trigger?: { name: string } },
  setup: Setup = context.setup,
  patience: Patience = 'turn',
): Promise<Setting | undefined> {
  if (speaker.trigger) return triggerSetting(setup, speaker, speaker.trigger.name);
  return withRights(context, speaker, setup, await recordsOf(context, speaker, setup), patience);
}

/** For a message that has just come in, which cannot wait long for a platform. */
export async function identifyOnArrival(context: SessionContext, speaker: Speaker): Promise<Setting | undefined> {
  const { setup, accounts } = context;
  const records = await recordsOf(context, speaker, setup);
  const { own } = records;
  const { attrs = {} } = speaker.sender;
  if (own?.attrs && !isDeepStrictEqual(own.attrs, attrs)) await accounts.update({ id: own.id }, { set: { attrs } });
  return withRights(context, speaker, setup, records, 'arrival');
}

/** Who a sender is, without asking any platform for their roles. */
export async function recognise(context: SessionContext, speaker: Speaker): Promise<Setting | undefined> {
  return settingOf(speaker, context.setup, await recordsOf(context, speaker, context.setup));
}

export function isModerator({ caller }: Pick<Setting, 'caller'>, { config }: Setup): boolean {
  return holdsAny(caller, config.access.moderators);
}

async function recordsOf({ accounts }: SessionContext, { channel, sender }: Speaker, setup: Setup): Promise<Records> {
  const { config, directory } = setup;
  const own = await accounts.get(accountKey({ channel, id: sender.id }));
  // Config outranks a link: an account that it has since listed is that person.
  if (!own?.first || !config.access.linking || directory.personOf({ channel, id: sender.id })) return { own };
  const first = await accounts.get(own.first);
  // Two redemptions at once can leave a chain, along which nothing passes.
  const counts = first && !first.first && Object.hasOwn(config.channels, accountOf(first.id).channel);
  return counts ? { own, first } : { own };
}

function settingOf(
  { channel, address, sender }: Speaker,
  { directory }: Setup,
  { own, first }: Records,
): Setting | undefined {
  const joined = first && { ...accountOf(first.id), attrs: first.attrs };
  const setting = directory.settingOf(channel, address, sender, joined);
  if (!setting || !own?.selves) return setting;
  const past = [...own.selves, ...(first?.selves ?? [])];
  const listedSince = past.filter(isAccountKey).map((key) => directory.identityOf(accountOf(key)));
  return { ...setting, selves: [...new Set([...setting.selves, ...past, ...listedSince])] };
}

async function withRights(
  context: SessionContext,
  speaker: Speaker,
  setup: Setup,
  records: Records,
  patience: Patience,
): Promise<Setting | undefined> {
  const listed = settingOf(speaker, setup, records);
  if (!listed) return undefined;
  const { own, first } = records;
  if (!own && Object.keys(setup.config.roles).length === 0) return { ...listed, unsure: false, links: [] };
  const { caller } = listed;
  const joined = first ? [accountOf(first.id)] : [];
  const vouchedFor = [caller, ...joined, ...setup.directory.accountsOf(caller.person)];
  const { roles, unsure } = await platformRoles(context, setup, vouchedFor, caller.roles, patience);
  const followers = own?.selves && setup.config.access.linking ? await context.accounts.find({ first: own.id }) : [];
  const setting: Setting = {
    ...listed,
    caller: { ...caller, roles: [...caller.roles, ...roles] },
    allowed: listed.allowed || roles.length > 0,
    unsure,
    links: [...joined, ...followers.map(({ id }) => accountOf(id))],
  };
  const block = blockOn(own) ?? blockOn(first);
  if (!block || isModerator(setting, setup)) return setting;
  return { ...setting, caller: { ...caller, roles: [] }, allowed: false, unsure: false, block };
}
