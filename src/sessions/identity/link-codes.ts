import { createHash, randomInt } from 'node:crypto';
import { hideLinkCodes, LINK_CODE_LENGTH, LINK_CODE_PREFIX, LINK_CODES } from '../../core/link-code.js';
import type { InboundMessage } from '../../core/message.js';
import { MINUTE } from '../../core/time.js';
import { CONCEALED } from '../../core/values.js';
import { parseCommand } from '../commands/parse.js';
import type { SessionContext } from '../context.js';
import { post } from '../post.js';
import { type Turn, turnIdOf } from '../turn.js';
import { accountKey, type LinkCode } from './account.js';

export const CODE_MINUTES = 10;
/** Without the characters that people mistake for one another. Twelve of them make 59 bits. */
const ALPHABET = 'ABCDEFGHJKMNPQRSTUVWXYZ23456789';
const MAX_BURNT_AT_ONCE = 5;

/** It replaces the account's earlier codes. */
export async function issueCode({ linkCodes }: SessionContext, turn: Turn): Promise<string> {
  const { id: issuedBy, channel, address, sender } = turn;
  const account = accountKey({ channel, id: sender.id });
  // Another delivery of this same message may be the one whose code is shown.
  for (const earlier of await linkCodes.find({ account }))
    if (earlier.issuedBy !== issuedBy) await linkCodes.delete({ id: earlier.id });
  const characters = Array.from({ length: LINK_CODE_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]);
  const code = LINK_CODE_PREFIX + characters.join('');
  const expiresAt = Date.now() + CODE_MINUTES * MINUTE;
  const place = { channel, address };
  await linkCodes.insert({ id: hashOf(code), account, place, attrs: sender.attrs, issuedBy, expiresAt });
  return code;
}

export function findCode({ linkCodes }: SessionContext, typed: string): Promise<LinkCode | undefined> {
  return linkCodes.get(hashOf(typed));
}

/** True for one turn only, however often that turn asks. */
export async function spendCode({ linkCodes }: SessionContext, { id }: LinkCode, turn: string): Promise<boolean> {
  const live = { id, spentBy: { exists: false }, expiresAt: { gt: Date.now() } };
  const code = (await linkCodes.update(live, { set: { spentBy: turn } })) ?? (await linkCodes.get(id));
  return code?.spentBy === turn;
}

/** A code that a group has seen is anyone's, whether or not the message was meant for the bot. */
export async function burnExposedCodes(
  context: SessionContext,
  channel: string,
  message: InboundMessage,
): Promise<void> {
  if (!message.address.group) return;
  const seen = `${message.text} ${message.quote?.text ?? ''}`.match(LINK_CODES) ?? [];
  for (const typed of [linkArgument(context, message.text.trim()), ...seen.slice(0, MAX_BURNT_AT_ONCE)]) {
    const code = typed && (await findCode(context, typed));
    if (!code || !(await spendCode(context, code, turnIdOf(channel, message)))) continue;
    const text = context.setup.directory.sayOn(code.place.channel)('link.burnt');
    await post(context, { to: code.place, key: `burnt ${code.issuedBy}`, reply: { text } });
  }
}

/** What follows `/link` is hidden whatever its form, since a mistyped code is most of a real one. */
export function withoutLinkCodes(context: SessionContext, turn: Turn): Turn {
  const { text, quote } = turn;
  return {
    ...turn,
    text: linkArgument(context, text) ? `/link ${CONCEALED}` : hideLinkCodes(text),
    quote: quote && { ...quote, text: hideLinkCodes(quote.text) },
  };
}

function linkArgument({ setup }: SessionContext, text: string): string | undefined {
  const command = parseCommand(text, setup.config);
  return command?.kind === 'control' && command.name === 'link' ? command.argument : undefined;
}

/** Case, spaces, backticks and the prefix make no difference. */
function hashOf(typed: string): string {
  const bare = typed
    .normalize('NFKC')
    .toUpperCase()
    .replace(/[^A-Z\d]/g, '');
  return createHash('sha256').update(bare.slice(-LINK_CODE_LENGTH)).digest('hex');
}
