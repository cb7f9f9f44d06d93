import type { Adapter } from '../core/adapter.js';
import { describeError } from '../core/errors.js';
import type { Logger } from '../core/logger.js';
import { backoff, MINUTE, SECOND, sleep } from '../core/time.js';
import type { Coordinator } from '../store/coordinator.js';

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 30 * SECOND;
const LEASE_RETRY_MS = 250;

/** Keeps one adapter receiving: it is started again, with backoff, whenever it fails. */
export class Channel {
  state: 'connecting' | 'connected' | 'reconnecting' | 'stopped' = 'connecting';
  /** Sends wait for the first connection only: a platform can take them while receiving is down. */
  hasConnected = false;
  private readonly stopping = new AbortController();
  private receiving: Promise<void> | undefined;

  constructor(
    readonly name: string,
    readonly adapter: Adapter,
    private readonly coordinator: Coordinator,
    private readonly log: Logger,
  ) {}

  start(): void {
    this.receiving ??= this.keepReceiving();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.receiving;
    this.state = 'stopped';
  }

  private async keepReceiving(): Promise<void> {
    const { signal } = this.stopping;
    for (let failures = 0; !signal.aborted; ) {
      const startedAt = Date.now();
      try {
        await this.receiveUnderLease(signal);
      } catch (error) {
        if (signal.aborted) return;
        failures = Date.now() - startedAt > MINUTE ? 1 : failures + 1;
        this.state = 'reconnecting';
        this.log.error({ error: describeError(error), failures }, 'channel is not receiving; trying again');
        await sleep(backoff(failures, FIRST_RETRY_MS, MAX_RETRY_MS), signal);
      }
    }
  }

  private async receiveUnderLease(stopping: AbortSignal): Promise<void> {
    if (!this.adapter.capabilities.exclusive) return this.receive([stopping]);
    const lease = await this.coordinator.lease(`channel:${this.name}`);
    if (!lease) return sleep(LEASE_RETRY_MS, stopping);
    try {
      await this.receive([stopping, lease.signal]);
    } finally {
      await lease.release();
    }
  }

  /** Resolves when one of the signals aborts, and rejects when the adapter fails. */
  private async receive(until: AbortSignal[]): Promise<void> {
    if (until.some(({ aborted }) => aborted)) return;
    const ended = new AbortController();
    try {
      await new Promise<void>((resolve, reject) => {
        for (const signal of until) signal.addEventListener('abort', () => resolve(), { signal: ended.signal });
        this.adapter.start(ended.signal, reject).then(() => {
          if (ended.signal.aborted) return;
          this.state = 'connected';
          this.hasConnected = true;
          this.log.info({}, 'channel connected');
        }, reject);
      });
    } finally {
      ended.abort();
      await this.adapter.stopped?.();
    }
  }
}
