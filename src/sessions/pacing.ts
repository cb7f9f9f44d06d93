import { SendError } from '../core/errors.js';
import type { Address } from '../core/message.js';
import { joinKey } from '../core/values.js';
import type { Channel } from './channel.js';
import type { SessionContext } from './context.js';

function holdKey(channel: Channel, { chat }: Address): string {
  return joinKey('hold', channel.name, chat);
}

/** Takes the right to send one message to this chat and gives 0, or gives the milliseconds to wait. */
export async function takeSendSlot(
  { coordinator, setup }: SessionContext,
  channel: Channel,
  address: Address,
): Promise<number> {
  const heldMs = Number((await coordinator.recall(holdKey(channel, address))) ?? 0) - Date.now();
  if (heldMs > 0) return heldMs;
  if (!setup.config.channels[channel.name]?.pacing) return 0;
  return coordinator.take(
    channel.adapter.capabilities.sendRates
      .filter(({ per }) => per !== 'group' || address.group)
      .map(({ per, max, windowMs }) => ({
        key: joinKey('send', channel.name, per, per === 'account' ? '' : address.chat, String(windowMs)),
        max,
        windowMs,
      })),
  );
}

/** After a "retry after", nothing goes to that chat until then: platforms answer more calls with longer bans. */
export async function obeyRetryAfter(
  { coordinator }: SessionContext,
  channel: Channel,
  address: Address,
  error: unknown,
): Promise<void> {
  if (!(error instanceof SendError) || error.kind !== 'retry-after') return;
  await coordinator.remember(holdKey(channel, address), String(Date.now() + error.retryAfterMs), error.retryAfterMs);
}
