import type { EventEmitter } from 'node:events';
import {
  CloseCodes,
  DefaultWebSocketManagerOptions,
  type FetchingStrategyOptions,
  type SessionInfo,
  WebSocketShard,
  WebSocketShardEvents,
} from '@discordjs/ws';
import { GatewayOpcodes } from 'discord.js';
import { errorCode } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { SECOND } from '../../core/time.js';
import { excessOf, frameRefusal, MB, overSize, WS_TOO_LARGE } from '../shared/input-limits.js';
import { socketUrl } from './application.js';

const CLOSE_WAIT_MS = SECOND;
/** A large server's GUILD_CREATE lists all its channels, roles and threads. */
const MAX_FRAME_BYTES = 32 * MB;

/**
 * The SDK offers no way to drop a socket that is dead or still opening, nor to catch what a bad frame throws. These
 * members are private, so package.json holds the SDK at one version.
 */
interface ShardInternals {
  connection: (EventEmitter & { readyState: number; CLOSED: number; terminate(): void }) | null;
  onMessage(data: unknown, isBinary: boolean): Promise<void>;
}

interface ConnectionOptions {
  url: string;
  token: string;
  intents: number;
  watchdogMs: number;
  log: Logger;
  /** The session to resume. */
  session: SessionInfo | null;
  beforeLogin(): Promise<void>;
  onEvent(name: string, data: unknown): void;
}

export class GatewayClosed extends Error {
  constructor(readonly closeCode: number) {
    super(`the gateway connection closed with code ${closeCode}`);
  }
}

/**
 * One use of discord.js's gateway shard. Left alone, the shard reconnects twice a second without end, even once it is
 * destroyed. Here it may only resume when Discord asks it to, and any other failure ends it.
 */
export class Connection {
  session: SessionInfo | null;
  /** It got as far as receiving. */
  established = false;
  private readonly shard: WebSocketShard;
  private readonly internals: ShardInternals;
  private ended = false;
  private watchdog: NodeJS.Timeout | undefined;
  private fail: (cause: unknown) => void = () => undefined;

  constructor(private readonly options: ConnectionOptions) {
    const { url, token, intents } = options;
    this.session = options.session;
    const settings = {
      ...DefaultWebSocketManagerOptions,
      token,
      intents,
      shardCount: 1,
      gatewayInformation: { url },
      // The watchdog covers both.
      helloTimeout: null,
      readyTimeout: null,
    };
    // The shard asks for the session before it opens a socket, so an answer that never comes retires it.
    const never = new Promise<never>(() => undefined);
    this.shard = new WebSocketShard(
      {
        options: settings as unknown as FetchingStrategyOptions,
        retrieveSessionInfo: () => (this.ended ? never : this.session),
        updateSessionInfo: (_shard, session) => {
          if (!this.ended)
            this.session = session && { ...session, resumeURL: socketUrl.catch(url).parse(session.resumeURL) };
        },
        waitForIdentify: async () => {
          await options.beforeLogin().catch(this.fail);
          if (this.ended) await never;
        },
      },
      0,
    );
    this.internals = this.shard as unknown as ShardInternals;
  }

  /** Receives until the signal aborts, and rejects on any failure. The socket is closed before it settles. */
  async run(signal: AbortSignal, onEstablished: () => void): Promise<void> {
    signal.throwIfAborted();
    const failure = await new Promise<{ cause: unknown } | undefined>((resolve) => {
      const end = (outcome?: { cause: unknown }): void => {
        this.ended = true;
        resolve(outcome);
      };
      this.fail = (cause) => end({ cause });
      signal.addEventListener('abort', () => end());
      this.listen(onEstablished);
      this.watch();
      this.shard.connect().catch(this.fail);
    });
    clearTimeout(this.watchdog);
    await this.close(failure === undefined);
    if (failure) throw failure.cause;
  }

  private listen(onEstablished: () => void): void {
    const { shard, internals, options } = this;
    const read = internals.onMessage.bind(shard);
    internals.onMessage = async (data, isBinary) => {
      this.watch();
      // Compression is not asked for, so the SDK drops a binary frame unread.
      const excess = typeof data === 'string' && excessOf(data, MAX_FRAME_BYTES);
      if (!excess) return read(data, isBinary).catch(this.fail);
      // With no session it may be READY, without which nothing follows.
      if (this.session) options.log.error({}, frameRefusal(excess));
      else this.fail(new Error(frameRefusal(excess)));
    };
    const establish = (): void => {
      this.established = true;
      onEstablished();
    };
    // As a dispatch, READY can be overtaken by the event behind it.
    shard.on(WebSocketShardEvents.Ready, ({ data }) => {
      options.onEvent('READY', data);
      establish();
    });
    shard.on(WebSocketShardEvents.Resumed, establish);
    shard.on(WebSocketShardEvents.Dispatch, ({ data: { t, d } }) => t !== 'READY' && options.onEvent(t, d));
    shard.on(WebSocketShardEvents.Error, (event) => {
      const error = event.error ?? event;
      this.fail(errorCode(error) === WS_TOO_LARGE ? new Error(frameRefusal(overSize(MAX_FRAME_BYTES))) : error);
    });
    shard.on(WebSocketShardEvents.Closed, ({ code }) => {
      if (code !== CloseCodes.Resuming || !this.established) this.fail(new GatewayClosed(code));
    });
  }

  /** A quiet link is first sent a heartbeat of its own, so that the watchdog may be shorter than Discord's interval. */
  private watch(): void {
    const { watchdogMs } = this.options;
    clearTimeout(this.watchdog);
    if (this.ended) return;
    const dead = (): void => this.fail(new Error(`the gateway was silent for ${watchdogMs / SECOND} s`));
    this.watchdog = setTimeout(
      () => {
        this.shard.send({ op: GatewayOpcodes.Heartbeat, d: this.session?.sequence ?? null }).catch(() => undefined);
        this.watchdog = setTimeout(dead, watchdogMs / 3);
      },
      (watchdogMs * 2) / 3,
    );
  }

  /** A polite close ends the session, and shows the bot as offline. After a failure the session stays resumable. */
  private async close(politely: boolean): Promise<void> {
    const socket = this.internals.connection;
    socket?.on('error', () => undefined);
    if (!politely) socket?.terminate();
    this.shard.destroy({ code: CloseCodes.Normal }).catch(() => undefined);
    if (!socket || socket.readyState === socket.CLOSED) return;
    const deadline = setTimeout(() => socket.terminate(), CLOSE_WAIT_MS);
    await new Promise((resolve) => socket.once('close', resolve));
    clearTimeout(deadline);
  }
}
