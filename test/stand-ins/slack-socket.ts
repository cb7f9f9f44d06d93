import { EventEmitter, once } from 'node:events';
import { onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';

/** Stands for Slack's three seconds. */
const ACK_WAIT_MS = 400;

/** Socket Mode, on the stand-in's own server. An address serves for one connection. */
export function slackSocket(server, url) {
  const acks = new EventEmitter();
  const tickets = new Set();
  const sockets = new WebSocketServer({
    server,
    autoPong: false,
    perMessageDeflate: true,
    verifyClient: ({ req }) => tickets.delete(req.url),
  });
  const silent = new WeakSet();
  let ids = 0;
  let over = false;

  sockets.on('connection', (socket) => {
    socket.on('error', () => {});
    socket.on('ping', (data) => silent.has(socket) || socket.pong(data));
    socket.on('message', (data) => acks.emit(JSON.parse(String(data)).envelope_id));
    if (!link.mute) socket.send(JSON.stringify({ type: 'hello', num_connections: sockets.clients.size }));
    link.connections++;
  });
  onTestFinished(() => {
    over = true;
    link.drop();
  });

  const link = {
    connections: 0,
    /** A new connection gets no greeting. */
    mute: false,
    open: () => sockets.clients.size,
    address() {
      tickets.add(`/link?ticket=${++ids}`);
      return `${url.replace('http', 'ws')}/link?ticket=${ids}`;
    },
    send: (frame) => link.write(JSON.stringify(frame)),
    write(text, options = { compress: false }) {
      const newest = [...sockets.clients].at(-1);
      if (newest && !silent.has(newest)) newest.send(text, options);
    },
    /** Offers the payload until it is acknowledged. */
    async deliver(type, payload) {
      const envelope_id = `envelope-${++ids}`;
      const acknowledged = once(acks, envelope_id).then(() => true);
      for (let retry_attempt = 0; !over; retry_attempt++) {
        link.send({ type, envelope_id, payload, retry_attempt });
        const waitMs = sockets.clients.size > 0 ? ACK_WAIT_MS : 20;
        if (await Promise.race([acknowledged, new Promise((wake) => setTimeout(wake, waitMs))])) return;
      }
    },
    drop() {
      for (const socket of sockets.clients) socket.terminate();
    },
    goSilent() {
      for (const socket of sockets.clients) silent.add(socket);
    },
  };
  return link;
}
