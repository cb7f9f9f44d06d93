import { Routes } from 'discord.js';
import type { Adapter, AdapterContext, Capabilities } from '../../core/adapter.js';
import { SECOND } from '../../core/time.js';
import { messagesIn } from '../../text/messages.js';
import type { Surroundings } from '../shared/surroundings.js';
import { diagnose } from './application.js';
import { discordClient } from './client.js';
import { Events } from './events.js';
import { Gateway } from './gateway.js';
import { Inbox } from './inbox.js';
import { discordDownload } from './media.js';
import { discordMembers } from './members.js';
import { Menu } from './menu.js';
import { quotedSchema, quoteOf } from './messages.js';
import { channelOf } from './places.js';
import type { DiscordConfig } from './schema.js';
import { discordSending, TEXT_FORMAT } from './sending.js';

const MAX_UPLOAD_BYTES = 10 * 1024 * 1024;

const CAPABILITIES: Capabilities = {
  text: TEXT_FORMAT,
  sendRates: [
    { per: 'chat', max: 5, windowMs: 5 * SECOND },
    { per: 'account', max: 50, windowMs: SECOND },
  ],
  exclusive: true,
  threads: true,
  buttons: { max: 25, labelChars: 80 },
  uploads: { image: MAX_UPLOAD_BYTES, file: MAX_UPLOAD_BYTES },
  progress: { afterMs: 700, everyMs: 1700, groupEveryMs: 1700, typingEveryMs: 8 * SECOND },
};

export function createAdapter(config: DiscordConfig, context: AdapterContext, { locale }: Surroundings): Adapter {
  const call = discordClient(config);
  const inbox = new Inbox(call, context);
  const menu = new Menu(call, context, messagesIn(locale));
  const events = new Events(inbox, call, context.log, messagesIn(locale), menu);
  const gateway = new Gateway(config, call, context, events.handle);
  let running = Promise.resolve();

  return {
    capabilities: CAPABILITIES,
    ...discordSending(call, events.responded),
    download: discordDownload(call, config),
    isMember: discordMembers(call),
    commandsChanged: () => menu.register(),
    check: ({ signal }) => diagnose(call, signal),

    async lookUp(address, messageId, signal) {
      const channel = channelOf(address);
      return quoteOf(
        quotedSchema.parse(await call('GET', Routes.channelMessage(channel, messageId), { signal })),
        channel,
      );
    },

    start: (signal, lost) =>
      new Promise((resolve, reject) => {
        inbox.lanes.open(signal);
        running = inbox.cursors
          .load()
          .then(() => gateway.run(signal, resolve))
          .catch((error) => {
            reject(error);
            lost(error);
          });
      }),

    stopped: () => running.then(() => inbox.cursors.save()),
  };
}
