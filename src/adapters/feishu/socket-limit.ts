import { type ClientRequest, Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import type { Duplex } from 'node:stream';
import { MINUTE } from '../../core/time.js';
import { MB } from '../shared/input-limits.js';

export const MAX_EVENT_BYTES = 4 * MB;
/** Without an end to each count, the pongs of a quiet connection would add up. */
const COUNT_FOR_MS = MINUTE;

/** What Node asks of an `agent`. Its types leave this out. */
interface RequestCarrier {
  addRequest(request: ClientRequest, options: object): void;
}

/**
 * The SDK takes no limit for a frame or for an event's parts, but it takes an agent. This one counts what has arrived
 * since the last whole event, which covers both, and hangs up past the limit.
 */
export class LimitingAgent implements RequestCarrier {
  private bytes = 0;
  private since = Date.now();

  constructor(private readonly onExcess: () => void) {}

  addRequest(request: ClientRequest, options: object): void {
    // Compressed bytes would say nothing of an event's size.
    request.removeHeader('sec-websocket-extensions');
    // Listening any sooner would take from the SDK what came with the handshake.
    request.once('upgrade', (_response, socket) => process.nextTick(() => this.count(socket)));
    const carrier = request.protocol === 'https:' ? new HttpsAgent() : new HttpAgent();
    (carrier as unknown as RequestCarrier).addRequest(request, options);
  }

  countAnew(): void {
    this.bytes = 0;
    this.since = Date.now();
  }

  private count(socket: Duplex): void {
    socket.on('data', (chunk: Buffer) => {
      if (Date.now() - this.since > COUNT_FOR_MS) this.countAnew();
      this.bytes += chunk.length;
      if (this.bytes <= MAX_EVENT_BYTES || socket.destroyed) return;
      socket.destroy();
      this.onExcess();
    });
  }
}
