import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import { expect, it, onTestFinished } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { LimitingAgent } from '../../src/adapters/feishu/socket-limit.js';
import { discordStandIn } from '../stand-ins/discord.js';
import { feishuStandIn } from '../stand-ins/feishu.js';
import { lineStandIn } from '../stand-ins/line.js';
import { messengerStandIn } from '../stand-ins/messenger.js';
import { slackStandIn } from '../stand-ins/slack.js';
import { telegramStandIn } from '../stand-ins/telegram.js';
import { wecomStandIn } from '../stand-ins/wecom.js';
import { serve } from '../support/http.js';
import { scene } from '../support/scene.js';
import { describeOnce } from '../support/stores.js';

const MB = 1024 * 1024;
const TOO_DEEP = /refused a frame that is nested over 256 levels deep/;
const filler = (mb) => 'x'.repeat(mb * MB);
const nestedText = (levels) => '['.repeat(levels) + ']'.repeat(levels);
const nested = (levels) => JSON.parse(nestedText(levels));

async function open(standIn) {
  const world = await scene({ platform: await standIn() });
  const ana = world.person('1');
  await ana.asks('before');
  return Object.assign(world, { ana, socket: world.platform.socket });
}

describeOnce('frames on a socket', () => {
  it('Feishu: takes large events in parts, and skips deep ones', async () => {
    const { ana, socket, logs } = await open(feishuStandIn);
    for (const text of ['one', 'two'])
      expect(await socket.push({ ...ana.event(text), more: [filler(3), nested(254)] }, { parts: 6 })).toBe(true);
    for (const levels of [256, 100_000])
      expect(await socket.push(JSON.stringify(ana.event('deep')).replace('{', `{"more":${nestedText(levels)},`))).toBe(
        true,
      );
    await logs(TOO_DEEP);
    await ana.says('after');
    await ana.seesOnly('echo: before', 'echo: one', 'echo: two', 'echo: after');
  });

  it.each([
    ['a frame', (socket) => socket.write(Buffer.alloc(5 * MB), { fin: false })],
    ["an event's parts", (socket) => void socket.push({ more: filler(6) }, { parts: 12, heldBack: 1 })],
  ])('Feishu: hangs up on too much of %s, before the end', async (_what, send) => {
    const { ana, socket, platform, logs } = await open(feishuStandIn);
    send(socket);
    await logs(/refused a frame that is over 4 MB/);
    await expect.poll(() => platform.calls.filter(({ path }) => path.endsWith('/ws/endpoint'))).toHaveLength(2);
    expect(await ana.asks('after')).toBe('echo: after');
  });

  it('Feishu: leaves the SDK a frame that begins with the handshake', async () => {
    const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
    server.on('connection', (socket) => socket.send(filler(1)));
    await once(server, 'listening');
    const client = new WebSocket(`ws://127.0.0.1:${server.address().port}`, { agent: new LimitingAgent(() => {}) });
    onTestFinished(() => {
      client.terminate();
      server.close();
    });

    expect((await once(client, 'message'))[0].length).toBe(MB);
  });

  it('Slack: takes a large frame, and skips a deep one', async () => {
    const { ana, socket, logs } = await open(slackStandIn);
    socket.send({ type: 'events_api', envelope_id: 'deep', payload: ana.event('deep'), more: nested(256) });
    await logs(TOO_DEEP);
    await ana.says('large', { extra: { more: filler(3) } });
    await ana.seesOnly('echo: before', 'echo: large');
    expect(socket.connections).toBe(1);
  });

  it.each([
    ['before its end', { compress: false, fin: false }],
    ['that is packed small', { compress: true }],
  ])('Slack: hangs up on too large a frame %s', async (_how, options) => {
    const { ana, socket, logs } = await open(slackStandIn);
    socket.write(filler(5), options);
    await logs(/the socket refused a frame that is over 4 MB/);
    expect(await ana.asks('after')).toBe('echo: after');
    await expect.poll(socket.open).toBe(1);
  });

  it('Discord: takes a large frame, and skips one that is too large or deep', async () => {
    const { ana, platform, logs } = await open(discordStandIn);
    await ana.says('large', { extra: { more: filler(8) } });
    await ana.says('deep', { extra: { more: nested(256) } });
    await logs(TOO_DEEP);
    platform.gateway.session.socket.send(filler(33));
    await logs(/refused a frame that is over 32 MB/);
    await ana.says('after');
    await ana.seesOnly('echo: before', 'echo: large', 'echo: after');
    expect(platform.gateway.resumes).toBe(0);
  });

  it('Discord: hangs up on a frame that announces over 100 MB', async () => {
    const { ana, platform, logs } = await open(discordStandIn);
    const header = Buffer.from([0x81, 127, 0, 0, 0, 0, 0, 0, 0, 0]);
    header.writeUInt32BE(100 * MB + 1, 6);
    platform.gateway.session.socket._socket.write(header);
    await logs(/not receiving.*over 32 MB|over 32 MB.*not receiving/);
    expect(await ana.asks('after')).toBe('echo: after');
  });

  it('WeCom: skips a deep frame, and hangs up on too large a one', async () => {
    const { ana, platform, logs } = await open(wecomStandIn);
    await ana.says('deep', { extra: { more: nested(256) } });
    await logs(TOO_DEEP);
    await ana.says('large', { extra: { more: filler(1) } });
    await logs(/refused a frame that is over 1 MB/);
    await expect.poll(() => platform.logins).toBe(2);
    await ana.says('after');
    await ana.seesOnly('echo: before', 'echo: after');
  });
});

describeOnce("responses of a platform's API", () => {
  const LARGE = [200, Buffer.alloc(16 * MB + 1, ' ')];
  const PACKED = [200, gzipSync(LARGE[1]), { 'content-encoding': 'gzip' }];

  // Only the first three unpack a response.
  it.each([
    ['Feishu', feishuStandIn, PACKED],
    ['Slack', slackStandIn, PACKED],
    ['LINE', lineStandIn, PACKED],
    ['Discord', discordStandIn, LARGE],
    ['Messenger', messengerStandIn, LARGE],
    ['Telegram', telegramStandIn, LARGE],
  ])('%s: fails a call whose response is too large or deep, and goes on', async (_name, standIn, large) => {
    const { ana, platform, logs } = await open(standIn);
    platform.faults.push(large, [200, nestedText(257)]);
    await ana.says('one');
    await ana.says('two');
    await logs(/the response is over 16 MB/);
    await logs(/the response is nested over 256 levels deep/);
    await ana.says('after');
    await ana.sees('echo: after');
  });

  it("Feishu: limits the response that gives its socket's address", async () => {
    const { url } = await serve(({ url }) =>
      url.endsWith('/ws/endpoint')
        ? PACKED
        : [200, { code: 0, tenant_access_token: 't-token', expire: 7200, bot: { open_id: 'ou_bot' } }],
    );
    const world = await scene({ platform: await feishuStandIn(), channel: { apiBase: url } });
    await world.logs(/the response is over 16 MB/);
  });
});
