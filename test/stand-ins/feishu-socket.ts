import protobuf from 'protobufjs';
import { onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';

const Frame = protobuf
  .parse(`
    message Header { required string key = 1; required string value = 2; }
    message Frame {
      required uint64 SeqID = 1; required uint64 LogID = 2; required int32 service = 3; required int32 method = 4;
      repeated Header headers = 5; optional bytes payload = 8;
    }`)
  .root.lookupType('Frame');

const CLIENT_CONFIG = { PingInterval: 2, ReconnectInterval: 120, ReconnectNonce: 30, ReconnectCount: -1 };
const ACK_DEADLINE_MS = 3000;

function encode(method, headers, payload) {
  const pairs = Object.entries(headers).map(([key, value]) => ({ key, value }));
  return Frame.encode({
    SeqID: 0,
    LogID: 0,
    service: 1,
    method,
    headers: pairs,
    payload: Buffer.isBuffer(payload) ? payload : Buffer.from(JSON.stringify(payload)),
  }).finish();
}

/** Feishu's long connection. */
export function feishuSocket(server) {
  const sockets = new WebSocketServer({ server, perMessageDeflate: true });
  const acks = new Map();
  let current;
  let frames = 0;
  sockets.on('connection', (socket) => {
    current = socket;
    socket.on('error', () => {});
    socket.on('message', (bytes) => {
      const { method, headers, payload } = Frame.decode(bytes);
      if (method === 0 && socket === current) socket.send(encode(0, { type: 'pong' }, CLIENT_CONFIG));
      if (method === 1)
        acks.get(headers.find(({ key }) => key === 'message_id').value)(
          JSON.parse(Buffer.from(payload).toString()).code === 200,
        );
    });
  });
  onTestFinished(() => {
    for (const socket of sockets.clients) socket.terminate();
  });
  return {
    endpoint: (url) => ({
      URL: `${url.replace('http', 'ws')}/ws?device_id=1&service_id=1`,
      ClientConfig: CLIENT_CONFIG,
    }),
    /** Whether the event was acknowledged in time. It may be JSON text, and its last parts may be held back. */
    push: (event, { parts = 1, heldBack = 0 } = {}) =>
      new Promise((resolve) => {
        if (current?.readyState !== 1) return resolve(false);
        const message_id = String(++frames);
        acks.set(message_id, resolve);
        setTimeout(resolve, ACK_DEADLINE_MS, false).unref();
        const bytes = Buffer.from(typeof event === 'string' ? event : JSON.stringify(event));
        const size = Math.ceil(bytes.length / parts);
        for (let seq = 0; seq < parts - heldBack; seq++) {
          const headers = { type: 'event', message_id, sum: String(parts), seq: String(seq), trace_id: 't' };
          current.send(encode(1, headers, bytes.subarray(seq * size, (seq + 1) * size)));
        }
      }),
    write: (bytes, options) => current.send(bytes, options),
    drop: () => current.terminate(),
    /** The socket stays open and answers no ping. */
    goSilent() {
      current = undefined;
    },
  };
}
