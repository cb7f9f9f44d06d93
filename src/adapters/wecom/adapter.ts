import type { Adapter, AdapterContext, Capabilities } from '../../core/adapter.js';
import { describeError } from '../../core/errors.js';
import { HOUR, MINUTE, SECOND, withTimeout } from '../../core/time.js';
import { messagesIn } from '../../text/messages.js';
import { excessOfParsed, frameRefusal, MB } from '../shared/input-limits.js';
import { RetryingInbox } from '../shared/retrying-inbox.js';
import type { Surroundings } from '../shared/surroundings.js';
import { translate } from './events.js';
import { Link, MAX_FRAME_BYTES } from './link.js';
import { wecomDownload } from './media.js';
import type { WecomConfig } from './schema.js';
import { wecomSending } from './sending.js';

const WIND_DOWN_MS = 5 * SECOND;

const CAPABILITIES: Capabilities = {
  text: { dialect: 'wechat-markdown', limit: 20_480, unit: 'utf8' },
  sendRates: [
    { per: 'chat', max: 30, windowMs: MINUTE },
    { per: 'chat', max: 1000, windowMs: HOUR },
  ],
  exclusive: true,
  sendsOverLink: true,
  buttons: { max: 6, labelChars: 10 },
  uploads: { image: 10 * MB, file: 20 * MB },
  // Each frame of a stream may count against the send rate.
  progress: { afterMs: 700, everyMs: 1500, groupEveryMs: 3000 },
};

export function createAdapter(config: WecomConfig, context: AdapterContext, { locale }: Surroundings): Adapter {
  const { log } = context;
  const link = new Link(config);
  const inbox = new RetryingInbox(context);
  const download = wecomDownload(config);
  let reconnecting = false;

  const receive = (frame: unknown): void => {
    const excess = excessOfParsed(frame, MAX_FRAME_BYTES);
    if (excess) log.error({}, frameRefusal(excess));
    try {
      const message = !excess && translate(frame, config.botId, download);
      if (message) inbox.add(message);
    } catch (error) {
      log.error({ error: describeError(error) }, 'skipped a frame that cannot be read');
    }
  };

  return {
    capabilities: CAPABILITIES,
    ...wecomSending(link, messagesIn(locale)('choices.pick'), log),
    download: async (ref, limits) => (await download(ref, limits)).data,

    async start(signal, lost) {
      const onLost = (cause: unknown): void => {
        reconnecting = true;
        lost(cause);
      };
      await link.open(signal, onLost, receive);
      reconnecting = false;
    },

    async stopped() {
      // What is written while the link is down may never arrive, so a new link waits for nothing.
      if (!reconnecting) await withTimeout(WIND_DOWN_MS, undefined, () => inbox.emptied()).catch(() => undefined);
    },

    async check({ signal, besideServer }) {
      if (besideServer)
        return { status: 'skipped', detail: "a login would take the running server's link. See GET /api/channels" };
      const done = new AbortController();
      const ignore = (): void => undefined;
      try {
        await withTimeout(config.watchdog, signal, () => link.open(done.signal, ignore, ignore));
        return { status: 'ok', detail: `robot ${config.botId}` };
      } finally {
        done.abort();
      }
    },
  };
}
