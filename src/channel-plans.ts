import { createAdapter } from './adapters/channel-types.js';
import type { LoadedConfig } from './config/load.js';
import type { Config } from './schema.js';
import { channelPolicySchema } from './sessions/schema.js';
import type { ChannelPlan } from './sessions/sessions.js';

export function channelPlans({ config: { channels, server }, folder }: LoadedConfig<Config>): ChannelPlan[] {
  return Object.entries(channels).map(([name, channel]) => {
    const locale = channel.locale ?? server.locale;
    const connection = Object.entries(channel).filter(([key]) => !Object.hasOwn(channelPolicySchema.shape, key));
    return {
      name,
      signature: JSON.stringify([connection, locale]),
      create: (context) => createAdapter(channel, context, { locale, folder }),
    };
  });
}
