import { SocketModeReceiver } from '@slack/bolt';
import { describeError, RequestError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { withTimeout } from '../../core/time.js';
import { isRecord, parseJson } from '../../core/values.js';
import { excessOf, frameRefusal, overSize } from '../shared/input-limits.js';
import { SILENT, type SlackClient } from './client.js';
import { toSendError } from './errors.js';
import type { Receive } from './receiving.js';
import type { SlackConfig } from './schema.js';
import { LimitedTransport, MAX_FRAME_BYTES } from './socket-limit.js';

type Socket = SocketModeReceiver['client'];

interface Link {
  config: SlackConfig;
  client: SlackClient;
  receive: Receive;
  log: Logger;
  signal: AbortSignal;
  lost(cause: unknown): void;
}

/**
 * Receives until the signal aborts. Bolt's `App` is left out, because it acknowledges an event before any listener has
 * run. So is the SDK's reconnecting, whose failures are unhandled rejections.
 */
export class SocketMode {
  private readonly sockets = new Set<Socket>();
  private current: Socket | undefined;

  constructor(private readonly link: Link) {
    link.signal.addEventListener('abort', () => {
      for (const socket of this.sockets) void socket.disconnect();
    });
  }

  async connect(): Promise<void> {
    const { config, signal } = this.link;
    signal.throwIfAborted();
    const socket = this.createSocket();
    this.sockets.add(socket);
    this.current = socket;
    await withTimeout(config.watchdog, signal, () => socket.start()).catch((error) => {
      throw toSendError(error ?? new Error('the socket closed before it was ready'), 'Socket Mode', 'appToken');
    });
  }

  private createSocket(): Socket {
    const { config, client, log, signal, lost } = this.link;
    const transport = new LimitedTransport();
    const { client: socket } = new SocketModeReceiver({
      appToken: config.appToken ?? '',
      dispatcher: transport.dispatcher,
      autoReconnectEnabled: false,
      clientPingTimeout: config.watchdog,
      logger: SILENT,
      installerOptions: { clientOptions: client.sdkOptions(signal) },
    });
    let reason = 'closed or went silent';
    socket.on('error', (error) => {
      // A connection that was cut gives an error with no words.
      if (error.message) reason = `failed: ${error.message}`;
      else if (transport.refusedFrame) reason = frameRefusal(`${overSize(MAX_FRAME_BYTES)}, or damaged`);
    });
    // The SDK reports an error only after the close that it caused.
    socket.on('disconnected', () =>
      queueMicrotask(() => {
        this.sockets.delete(socket);
        transport.close();
        if (socket === this.current) lost(new Error(`the socket ${reason}`));
      }),
    );
    socket.on('slack_event', ({ body, ack }) => void this.store(body, ack));

    // Frames are seen here first, since the SDK would hang up on a mere warning.
    const [toSdk] = socket.listeners('ws_message');
    socket.removeAllListeners('ws_message').on('ws_message', (data, ...rest) => {
      const frame = parseJson(String(data));
      const excess = frame === undefined && excessOf(String(data), MAX_FRAME_BYTES);
      if (excess) log.error({}, frameRefusal(excess));
      if (!isRecord(frame)) return;
      if (frame.type === 'disconnect') {
        if (frame.reason === 'warning' || frame.reason === 'refresh_requested') return this.replace(socket);
        if (frame.reason === 'link_disabled') reason = "closed, because Socket Mode is off in the app's settings";
      }
      toSdk?.(data, ...rest);
    });
    return socket;
  }

  /** Slack retires each connection after a few hours. The old one receives until its successor is ready. */
  private replace(old: Socket): void {
    if (old === this.current) this.connect().then(() => old.disconnect(), this.link.lost);
  }

  private async store(payload: unknown, ack: () => Promise<void>): Promise<void> {
    const { receive, log } = this.link;
    try {
      if (isRecord(payload)) await receive(payload);
    } catch (error) {
      const unreadable = error instanceof RequestError && error.status === 400;
      const outcome = unreadable ? 'skipped an event that cannot be read' : 'an event was not stored or acknowledged';
      log.error({ error: describeError(error) }, outcome);
      if (!unreadable) return;
    }
    // If the socket has gone, Slack delivers the event again, and the core knows its key.
    await ack().catch(() => undefined);
  }
}
