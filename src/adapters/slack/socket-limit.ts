import type { Socket } from 'node:net';
import { Agent, buildConnector } from 'undici';
import { MB } from '../shared/input-limits.js';

export const MAX_FRAME_BYTES = 4 * MB;

/** Carries one WebSocket. It hangs up on a frame whose header passes the limit, or which unpacks to more. */
export class LimitedTransport {
  readonly dispatcher: Agent;
  private socket: Socket | undefined;

  constructor() {
    const connect = buildConnector({ allowH2: false });
    this.dispatcher = new Agent({
      webSocket: { maxPayloadSize: MAX_FRAME_BYTES },
      connect: (options, done) =>
        connect(options, (...outcome) => {
          this.socket = outcome[1] ?? undefined;
          done(...outcome);
        }),
    });
  }

  /** undici gives no reason, but only a refused frame makes it drop a connection that is still sound. */
  get refusedFrame(): boolean {
    return Boolean(this.socket?.destroyed && !this.socket.errored && !this.socket.readableEnded);
  }

  /** The SDK drops a dead connection only where the dispatcher is its own. */
  close(): void {
    this.socket?.destroy();
    this.socket = undefined;
    this.dispatcher.destroy().catch(() => undefined);
  }
}
