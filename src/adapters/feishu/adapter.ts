import lark from '@larksuiteoapi/node-sdk';
import { ZodError, z } from 'zod';
import type { Adapter, AdapterContext, Capabilities } from '../../core/adapter.js';
import { describeError, Overloaded, RequestError } from '../../core/errors.js';
import { MINUTE, SECOND } from '../../core/time.js';
import { requireWebhookPost } from '../../text/requests.js';
import { onceSuccessful } from '../shared/once.js';
import { keepProbing, type ProbedWebhook, probeWebhook } from '../shared/watchdog.js';
import { FeishuClient, SILENT } from './client.js';
import { type Bot, TRANSLATORS } from './events.js';
import { connect } from './long-connection.js';
import { feishuFetching } from './media.js';
import { feishuMembers } from './members.js';
import type { FeishuConfig } from './schema.js';
import { feishuSending } from './sending.js';
import { openWebhook, signedHeaders } from './signature.js';

const CAPABILITIES: Omit<Capabilities, 'exclusive'> = {
  // A card's whole request may be 30 KB. The rest is room for its frame and buttons.
  text: { dialect: 'feishu-markdown', limit: 24_000, unit: 'nested-json-bytes' },
  sendRates: [
    { per: 'chat', max: 5, windowMs: SECOND },
    { per: 'account', max: 50, windowMs: SECOND },
    { per: 'account', max: 1000, windowMs: MINUTE },
  ],
  threads: true,
  buttons: { max: 20, labelChars: 100 },
  uploads: { image: 10_000_000, file: 30_000_000 },
  progress: { afterMs: 700, everyMs: 500, groupEveryMs: 500 },
};

const botInfoSchema = z.object({ bot: z.object({ open_id: z.string() }) });

export function createAdapter(config: FeishuConfig, { accept, conceal, log }: AdapterContext): Adapter {
  const client = new FeishuClient(config, conceal);
  const longConnection = config.transport === 'websocket';
  const probed = longConnection ? undefined : probedWebhook(config);
  const identity = onceSuccessful(async (): Promise<Bot> => {
    const info = botInfoSchema.safeParse(await client.call('GET', '/open-apis/bot/v3/info')).data;
    if (!info)
      throw new Error('the app has no bot; add the Bot feature in the developer console and publish a version');
    return { appId: config.appId, openId: info.bot.open_id };
  });

  // The SDK acknowledges after a handler resolves, and with an error if it rejects.
  const handlers = Object.entries(TRANSLATORS).map(([type, translate]) => [
    type,
    async (event: unknown): Promise<void> => {
      try {
        const message = translate(event, await identity());
        if (message) await accept([message]);
      } catch (error) {
        if (error instanceof Overloaded) throw error;
        log.error({ event: type, error: describeError(error) }, 'an event was not stored, and not acknowledged');
        throw error instanceof ZodError ? new RequestError(400, `The ${type} event is malformed.`) : error;
      }
    },
  ]);
  const dispatcher = new lark.EventDispatcher(SILENT).register(Object.fromEntries(handlers));

  return {
    capabilities: { ...CAPABILITIES, exclusive: longConnection, redelivers: !longConnection },
    ...feishuSending(client),
    ...feishuFetching(client),
    isMember: feishuMembers(client),

    async check({ signal, besideServer }) {
      const { openId } = await identity();
      if (!probed || !besideServer) return { status: 'ok', detail: `the bot is ${openId}` };
      await probeWebhook(probed, signal);
      return { status: 'ok', detail: `the bot is ${openId}, and its url leads to the server` };
    },

    async start(signal, lost) {
      await identity();
      if (longConnection) return connect(config, dispatcher, log, signal, lost);
      if (probed) await keepProbing(probed, signal, lost);
    },

    async handle(request) {
      if (longConnection)
        throw new RequestError(404, 'This channel uses a long connection. Set `transport: webhook` to receive here.');
      requireWebhookPost(request);
      const payload = openWebhook(request, config);
      if (payload.type === 'url_verification') return { status: 200, body: { challenge: payload.challenge } };
      await dispatcher.invoke(payload, { needCheck: false });
      return { status: 200, body: {} };
    },
  };
}

function probedWebhook({ url, watchdog, verificationToken, encryptKey }: FeishuConfig): ProbedWebhook | undefined {
  if (url === undefined) return undefined;
  const sign: ProbedWebhook['sign'] = (body) => (encryptKey ? signedHeaders(body, encryptKey) : {});
  return { url, watchdogMs: watchdog, fields: { token: verificationToken }, sign };
}
