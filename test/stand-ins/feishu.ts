import { createCipheriv, createHash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from '../support/http.js';
import { feishuSocket } from './feishu-socket.js';
import { readCardMarkdown } from './markup.js';
import { perAccount, perChat, sendRates } from './send-rate.js';

const APP = { appId: 'cli_0123456789abcdef', appSecret: 'feishu-secret-for-tests' };
const WEBHOOK = { encryptKey: 'encrypt-key-for-tests', verificationToken: 'verification-token-for-tests' };

const ok = (data = {}) => [200, { code: 0, msg: 'ok', data }];
const refuse = (code, msg, status = 400, headers = undefined) => [status, { code, msg }, headers];

const FAULTS = {
  'rate-limit': refuse(99991400, 'request trigger frequency limit', 429, { 'x-ogw-ratelimit-reset': '1' }),
  'server-error': [500, 'Internal Server Error'],
  'bad-markup': refuse(230099, 'Failed to create card content, ext=ErrCode: 11310; card table number over limit'),
  gone: refuse(230002, 'Bot can NOT be out of the chat', 200),
};

function readCard(card) {
  const [body, ...buttons] = card.body.elements;
  if (card.schema !== '2.0') throw new Error('not a 2.0 card');
  const { text, tables } =
    body.tag === 'markdown' ? readCardMarkdown(body.content) : { text: body.text.content, tables: 0 };
  if (tables > 3) throw new Error('too many tables');
  const choices = buttons.map((button) => ({ label: button.text.content, data: button.behaviors[0].value.data }));
  return { text, raw: body.content, plain: body.tag !== 'markdown', buttons: choices };
}

/** The open API and both ways of receiving, with their limits. `faults` and `editFaults` work as for Telegram. */
export async function feishuStandIn({
  transport = 'websocket',
  rated = false,
  botId = 'ou_bot',
  appId = APP.appId,
} = {}) {
  const withinRate = sendRates([5, 1000, perChat], [50, 1000, perAccount], [1000, 60_000, perAccount]);
  const withinCardRate = sendRates([10, 1000, perChat], [50, 1000, perAccount], [1000, 60_000, perAccount]);
  const sent = [];
  const cards = new Map();
  const received = new Map();
  const resources = new Map();
  const uploads = new Map();
  let ids = 0;
  let target;

  const post = (place, { msg_type, content, uuid }, raw) => {
    if (uuid.length > 50) throw new Error('uuid is too long');
    if (Buffer.byteLength(raw) > (msg_type === 'text' ? 150_000 : 30_000)) throw new Error('the body is too large');
    const earlier = sent.find((message) => message.uuid === uuid);
    if (earlier) return ok({ message_id: earlier.id });
    if (rated && !withinRate(place.chat)) throw new Error('over the send rate');
    const parsed = JSON.parse(content);
    const card = cards.get(parsed.data?.card_id);
    if (card?.message) throw new Error('a card can be sent only once');
    const read = {
      text: () => ({ text: parsed.text, raw: parsed.text, plain: true, buttons: [] }),
      interactive: () => readCard(card?.json ?? parsed),
    };
    const file = uploads.get(parsed[`${msg_type}_key`]);
    const shown = file?.kind === msg_type ? { text: '', buttons: [], file } : read[msg_type]();
    const message = { id: `om_out${++ids}`, uuid, ...place, ...shown, edits: 0, streaming: Boolean(card) };
    if (card) card.message = message;
    sent.push(message);
    return ok({ message_id: message.id });
  };
  const change = (cardId, { sequence }, apply) => {
    const card = cards.get(cardId);
    if (!Number.isInteger(sequence) || sequence <= card.sequence || sequence >= 2 ** 31)
      throw new Error('bad sequence');
    if (rated && !withinCardRate(cardId)) throw new Error('over the card update rate');
    card.sequence = sequence;
    if (!card.message.streaming) return refuse(300309, 'streaming mode is closed');
    Object.assign(card.message, apply(card.message));
    return ok();
  };

  const upload = async ({ form }, kind) => {
    const fields = Object.fromEntries(await form());
    const { image_type, file_type, file_name } = fields;
    if (kind === 'image' ? image_type !== 'message' : file_type !== 'stream' || !file_name) throw new Error('bad form');
    uploads.set(`up${++ids}`, { kind, name: file_name, data: Buffer.from(await fields[kind].arrayBuffer()) });
    return ok({ [`${kind}_key`]: `up${ids}` });
  };
  /** Keeps a message that people wrote, so that it and its file can be fetched. */
  const written = (id, place, text, { kind = 'text', name, data } = {}) => {
    resources.set(`${id}/resources/key?type=${kind === 'image' ? kind : 'file'}`, data);
    const [message_type, content] = {
      text: ['text', { text }],
      image: ['image', { image_key: 'key' }],
      file: ['file', { file_key: 'key', file_name: name }],
      voice: ['audio', { file_key: 'key', duration: 2000 }],
      other: ['media', { file_key: 'key', image_key: 'cover', file_name: 'clip.mp4' }],
    }[kind];
    received.set(id, { ...place, msg_type: message_type, body: { content: JSON.stringify(content) } });
    return { message_id: id, message_type, content: JSON.stringify(content) };
  };

  const routes = [
    ['POST /im/v1/(image|file)s', 'uploadFaults', upload],
    [
      'GET /im/v1/messages/(\\w+/resources/.*)',
      'downloadFaults',
      (_, path) => (resources.get(path) ? [200, resources.get(path)] : refuse(234003, 'File not in msg')),
    ],
    [
      'GET /im/v1/messages/(\\w+)',
      'downloadFaults',
      (_, id) => ok({ items: [{ ...received.get(id), chat_id: received.get(id).chat }] }),
    ],
    ['GET /bot/v3/info', undefined, () => [200, { code: 0, bot: { open_id: botId } }]],
    [
      'POST /im/v1/messages\\?receive_id_type=chat_id',
      'faults',
      ({ body, raw }) => post({ chat: body.receive_id }, body, raw),
    ],
    [
      'POST /im/v1/messages/(\\w+)/reply',
      'faults',
      ({ body, raw }, id) => {
        const { chat, thread } = received.get(id) ?? sent.find((message) => message.id === id);
        return post(
          { chat, thread: body.reply_in_thread ? (thread ?? `omt_${id}`) : undefined, quotes: id },
          body,
          raw,
        );
      },
    ],
    [
      'DELETE /im/v1/messages/(\\w+)',
      undefined,
      (_, id) =>
        ok(
          sent.splice(
            sent.findIndex((message) => message.id === id),
            1,
          ),
        ),
    ],
    [
      'POST /cardkit/v1/cards',
      undefined,
      ({ body }) => {
        const json = JSON.parse(body.data);
        if (body.type !== 'card_json' || !json.config.streaming_mode) throw new Error('not a streaming card');
        cards.set(`card${++ids}`, { json, sequence: 0 });
        return ok({ card_id: `card${ids}` });
      },
    ],
    [
      'PUT /cardkit/v1/cards/(\\w+)/elements/answer/content',
      'editFaults',
      ({ body }, id) =>
        change(id, body, ({ edits }) => ({ text: readCardMarkdown(body.content).text, edits: edits + 1 })),
    ],
    [
      'PATCH /cardkit/v1/cards/(\\w+)/settings',
      undefined,
      ({ body }, id) => change(id, body, () => ({ streaming: JSON.parse(body.settings).config.streaming_mode })),
    ],
  ];

  const { url, server } = await serve(async (request, response) => {
    const { method, url: path, body, headers } = request;
    platform.calls.push({ method, path, body, at: Date.now() });
    if (platform.down) return [502, 'Bad Gateway'];
    if (path === '/callback/ws/endpoint') return ok(socket.endpoint(url));
    if (path.endsWith('/tenant_access_token/internal')) {
      if (body.app_id !== appId || body.app_secret !== APP.appSecret) return refuse(10014, 'app secret invalid', 200);
      return [200, { code: 0, tenant_access_token: platform.token, expire: 7200 }];
    }
    if (headers.authorization !== `Bearer ${platform.token}`) return refuse(99991663, 'Invalid access token');
    try {
      const line = `${method} ${path.replace('/open-apis', '')}`;
      const [pattern, faults, action] = routes.find(([pattern]) => new RegExp(`^${pattern}$`).test(line));
      const fault = platform[faults]?.shift();
      if (fault && fault !== 'lost-response') return FAULTS[fault] ?? fault;
      const answer = await action(request, new RegExp(pattern).exec(line)[1]);
      return fault ? void response.destroy() : answer;
    } catch (error) {
      platform.violations.push(`${method} ${path}: ${error.message}`);
      return refuse(230001, error.message);
    }
  });
  const socket = feishuSocket(server);

  const platform = {
    config: { type: 'feishu', ...APP, appId, apiBase: url, transport, ...(transport === 'webhook' && WEBHOOK) },
    secrets: [APP.appSecret, 't-tenant-token', ...Object.values(WEBHOOK)],
    token: 't-tenant-token',
    idempotent: true,
    overRate: 12,
    wrongConfig: { appSecret: 'revoked-secret' },
    calls: [],
    violations: [],
    faults: [],
    editFaults: [],
    uploadFaults: [],
    downloadFaults: [],
    received,
    resources,
    socket,
    down: false,
    sent,
    attach(channelUrl) {
      target = channelUrl;
    },
    messagesIn: (chat) => sent.filter((message) => message.chat === chat),

    envelope: (event_type, event) => ({
      schema: '2.0',
      header: { event_id: `ev${++ids}`, event_type, token: WEBHOOK.verificationToken, app_id: appId },
      event,
    }),
    event({ text, user, chat, group, thread, mention, bot, attachment, quote, replyTo, press, extra }) {
      if (press) {
        const context = { open_chat_id: chat, open_message_id: press.message.id };
        return platform.envelope('card.action.trigger', {
          operator: { open_id: user },
          action: { value: { data: press.data } },
          context,
        });
      }
      const quoted = quote && written(`om_in${++ids}`, { chat, thread }, quote.text, quote.attachment);
      const message = {
        ...written(`om_in${++ids}`, { chat, thread }, mention ? `@_user_1 ${text}` : text, attachment),
        chat_id: chat,
        chat_type: group ? 'group' : 'p2p',
        thread_id: thread,
        parent_id: replyTo?.id ?? quoted?.message_id,
        create_time: String(Date.now()),
        mentions: mention ? [{ key: '@_user_1', name: 'Bot', id: { open_id: botId } }] : [],
        ...extra,
      };
      if (extra?.message_id) received.set(extra.message_id, { chat, thread });
      return platform.envelope('im.message.receive_v1', {
        sender: { sender_id: { open_id: user }, sender_type: bot ? 'app' : 'user' },
        message,
      });
    },

    encrypt(payload, key = WEBHOOK.encryptKey) {
      const iv = randomBytes(16);
      const cipher = createCipheriv('aes-256-cbc', createHash('sha256').update(key).digest(), iv);
      const encrypt = Buffer.concat([iv, cipher.update(JSON.stringify(payload)), cipher.final()]).toString('base64');
      // The spacing differs from JSON.stringify's, which breaks a check that signs re-serialised JSON.
      return `{ "encrypt": "${encrypt}" }`;
    },
    post(body, key = WEBHOOK.encryptKey, at = Date.now()) {
      const [timestamp, nonce] = [String(Math.floor(at / 1000)), 'nonce'];
      const signature = createHash('sha256')
        .update(timestamp + nonce + key)
        .update(body)
        .digest('hex');
      const headers = {
        'x-lark-request-timestamp': timestamp,
        'x-lark-request-nonce': nonce,
        'x-lark-signature': signature,
      };
      return fetch(target, { method: 'POST', headers: key ? headers : {}, body });
    },
    forge: (event) => platform.post(platform.encrypt(event), 'wrong'),

    /** Resolves once the bot has acknowledged it, offering it again until then. */
    async deliver(event) {
      const offer = async () =>
        transport === 'webhook' ? (await platform.post(platform.encrypt(event))).ok : socket.push(event);
      while (!(await offer().catch(() => false))) await sleep(50);
      return event;
    },
    redeliver: (event) => platform.deliver({ ...event, header: { ...event.header, event_id: `ev${++ids}` } }),
    dropConnection: socket.drop,
    goSilent: socket.goSilent,
  };
  return platform;
}
