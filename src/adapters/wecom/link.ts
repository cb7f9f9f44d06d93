import { WSClient, type WsFrame } from '@wecom/aibot-node-sdk';
import { describeError, errorCode, SendError } from '../../core/errors.js';
import { backoff, HOUR, MINUTE, withTimeout } from '../../core/time.js';
import { frameRefusal, MB, overSize, WS_TOO_LARGE } from '../shared/input-limits.js';
import { NOT_SUBSCRIBED, Refusal, sendErrorOf, TOO_FREQUENT } from './refusal.js';
import type { WecomConfig } from './schema.js';

export const MAX_FRAME_BYTES = MB;
/** The SDK gives up at the third ping. */
const PINGS_PER_WATCHDOG = 3;
const FIRST_YIELD_MS = 5 * MINUTE;
const LONGEST_YIELD_MS = HOUR;

const ignore = (): void => undefined;
/** The SDK's logger prints whole frames. */
const SILENT = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** The robot's one WebSocket, which carries both directions. */
export class Link {
  private current: { client: WSClient; lost(cause: unknown): void } | undefined;
  private displacements = 0;

  constructor(private readonly config: WecomConfig) {}

  /** Resolves once logged in, and stays connected until the signal aborts. */
  async open(signal: AbortSignal, lost: (cause: unknown) => void, onFrame: (frame: WsFrame) => void): Promise<void> {
    signal.throwIfAborted();
    const client = this.newClient();
    const openedAt = Date.now();
    const forget = (): void => {
      if (this.current?.client === client) this.current = undefined;
    };
    const end = (cause: unknown): void => {
      if (this.current?.client !== client) return;
      forget();
      lost(cause);
    };
    signal.addEventListener('abort', () => {
      forget();
      client.disconnect();
    });
    client.on('message', onFrame).on('event', onFrame);
    client.on('event.disconnected_event', () => end(this.displaced(Date.now() - openedAt)));
    client.on('disconnected', (reason) => end(new Error(`the link closed or went silent (${reason})`)));
    client.on('error', (error) => {
      if (errorCode(error) === WS_TOO_LARGE) end(new Error(frameRefusal(overSize(MAX_FRAME_BYTES))));
    });
    await withTimeout(
      this.config.watchdog,
      signal,
      () =>
        new Promise<void>((resolve, reject) => {
          client.on('error', (error) => reject(loginError(error)));
          client.on('disconnected', (reason) => reject(new Error(`the link closed before the login (${reason})`)));
          client.on('authenticated', () => {
            if (!signal.aborted) this.current = { client, lost: end };
            resolve();
          });
          client.connect();
        }),
    );
  }

  /** Makes a call on the link as it is now. It fails with a `SendError`. */
  async use<T>(call: (client: WSClient) => Promise<T>): Promise<T> {
    const { current } = this;
    if (!current?.client.isConnected) throw new SendError('retry', 'the link to WeCom is down');
    try {
      return await call(current.client);
    } catch (failure) {
      const error = sendErrorOf(failure);
      if (error instanceof Refusal && error.errcode === NOT_SUBSCRIBED) current.lost(error);
      throw error;
    }
  }

  private newClient(): WSClient {
    const { botId, secret, apiBase, watchdog } = this.config;
    return new WSClient({
      botId,
      secret,
      wsUrl: apiBase,
      wsOptions: { maxPayload: MAX_FRAME_BYTES },
      heartbeatInterval: watchdog / PINGS_PER_WATCHDOG,
      maxReconnectAttempts: 0,
      maxAuthFailureAttempts: 0,
      logger: SILENT,
    });
  }

  /** Connecting again would displace the other program, which would do the same. So each round waits longer. */
  private displaced(heldMs: number): SendError {
    this.displacements = heldMs > 2 * LONGEST_YIELD_MS ? 1 : this.displacements + 1;
    const waitMs = backoff(this.displacements, FIRST_YIELD_MS, LONGEST_YIELD_MS);
    const advice = `Stop it, or give it a robot of its own. The next try is in ${Math.round(waitMs / MINUTE)} minutes`;
    return new SendError('retry', `another program connected as this robot, and WeCom allows one. ${advice}`, waitMs);
  }
}

function loginError(error: Error): Error {
  const text = describeError(error);
  if (!text.startsWith('Authentication failed')) return new Error(`could not connect (check apiBase): ${text}`);
  if (text.endsWith(`(code: ${TOO_FREQUENT})`)) return new SendError('retry', `too many logins: ${text}`, MINUTE);
  return new Error(`${text} (check botId and secret)`);
}
