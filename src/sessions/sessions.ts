import { EventEmitter, setMaxListeners } from 'node:events';
import type { Adapter, AdapterContext, Capabilities, TextFormat } from '../core/adapter.js';
import type { InboundMessage, RenderedPart } from '../core/message.js';
import { SECOND, sleep } from '../core/time.js';
import { joinKey } from '../core/values.js';
import type { Collection } from '../store/collection.js';
import type { Store } from '../store/store.js';
import { APPROVAL_TIMER } from './approvals/approval.js';
import { settleApproval } from './approvals/settle.js';
import { ArrivalClock } from './arrival-clock.js';
import { Arriving } from './arriving.js';
import { Backlog } from './backlog.js';
import { Ledger } from './budgets/ledger.js';
import { Channel } from './channel.js';
import { channelState, channelStateSpec, type StateEntry } from './channel-state.js';
import { openSharedCollections, type SharedCollections } from './collections.js';
import { menuOf } from './commands/menu.js';
import type { SessionContext, Setup } from './context.js';
import { resend } from './delivery.js';
import { type FileRecord, Files, fileSpec } from './files.js';
import { identify } from './identity/identify.js';
import { Intake } from './intake.js';
import { PendingLogin, type ShowQr } from './login.js';
import { FACTS_TIMER, learnFacts } from './memory/learning.js';
import { SUMMARY_TIMER, summariseHistory } from './memory/summarising.js';
import { type ChannelView, Ownership } from './ownership.js';
import { awaitPassiveReply } from './passive.js';
import { Queues } from './queues.js';
import { formatWithinQuota } from './quota.js';
import { Records } from './records.js';
import { SessionCache } from './session-cache.js';
import { CASE_TIMER, RECEIPT_TIMER } from './takeover/case.js';
import { tendCase } from './takeover/close.js';
import { followReceipt } from './takeover/relay.js';
import { type Timer, Timers, timerSpec } from './timers.js';
import { RUN_TIMER, wakeRun } from './workflows/closing.js';

/** After the drain's time is up, for turns to be given back. */
const HALT_GRACE_MS = 2 * SECOND;

export interface ChannelPlan {
  name: string;
  /** Differs when the adapter has to be made anew. A change of policy alone keeps the connection. */
  signature: string;
  create(context: AdapterContext): Promise<Adapter>;
}

export interface SessionParts
  extends Pick<SessionContext, 'tracer' | 'auditLog' | 'log' | 'redact' | 'setup' | 'memory' | 'runs'> {
  store: Store;
  conceal(name: string, secret: string): void;
  showQr?: ShowQr;
  render(markdown: string, format: TextFormat): RenderedPart[];
}

interface Collections {
  shared: SharedCollections;
  files: Collection<FileRecord>;
  state: Collection<StateEntry>;
  timers: Collection<Timer>;
  ledger: Ledger;
}

async function openCollections({ store, log }: SessionParts): Promise<Collections> {
  return {
    shared: await openSharedCollections(store),
    files: await store.collection(fileSpec),
    state: await store.collection(channelStateSpec),
    timers: await store.collection(timerSpec),
    ledger: await Ledger.open(store, log),
  };
}

/** The session layer: everything between a channel's adapter and the agents. */
export class Sessions {
  readonly records: Records;
  private readonly intake: Intake;
  private readonly queues: Queues;
  /** For the layers above, which post and start turns. */
  readonly context: SessionContext;
  private readonly signatures = new WeakMap<Channel, string>();
  /** By channel, and kept when a reload removes one. */
  private readonly adapters = new Map<string, Adapter>();
  private readonly drain = new AbortController();
  private readonly halt = new AbortController();

  static async open(parts: SessionParts): Promise<Sessions> {
    const sessions = new Sessions(parts, await openCollections(parts));
    await sessions.context.arrivals.followStoredTurns();
    return sessions;
  }

  private constructor(
    private readonly parts: SessionParts,
    private readonly collections: Collections,
  ) {
    const { store, tracer, auditLog, log, redact, setup } = parts;
    const { blobs, coordinator } = store;
    const signals = { draining: this.drain.signal, halted: this.halt.signal };
    const capabilitiesOf = (channel: string): Capabilities | undefined => this.adapters.get(channel)?.capabilities;
    const render = (channel: string, markdown: string): RenderedPart[] => {
      const capabilities = capabilitiesOf(channel);
      return capabilities ? parts.render(markdown, formatWithinQuota(capabilities)) : [];
    };
    setMaxListeners(0, signals.draining, signals.halted);
    this.context = {
      ...collections.shared,
      activity: new EventEmitter(),
      arrivals: new ArrivalClock(collections.shared.turns, coordinator.shared),
      arriving: new Arriving(collections.shared.turns, coordinator),
      backlog: new Backlog(() => this.context),
      sessionCache: new SessionCache(collections.shared.turns, coordinator),
      timers: new Timers(collections.timers, log),
      ledger: collections.ledger,
      auditLog,
      memory: parts.memory,
      runs: parts.runs,
      files: new Files(collections.files, blobs, () => this.context.setup.config.privacy.retain.files),
      ...signals,
      blobs,
      coordinator,
      tracer,
      log,
      redact,
      setup,
      channels: new Map(),
      capabilitiesOf,
      render,
    };
    this.intake = new Intake(this.context);
    this.queues = new Queues(this.context);
    this.records = new Records(this.context);
    this.context.timers.handle(APPROVAL_TIMER, (id) => settleApproval(this.context, id));
    this.context.timers.handle(RUN_TIMER, (id) => wakeRun(this.context, id));
    this.context.timers.handle(FACTS_TIMER, (id) => learnFacts(this.context, id));
    this.context.timers.handle(SUMMARY_TIMER, (id) => summariseHistory(this.context, id));
    this.context.timers.handle(CASE_TIMER, (id) => tendCase(this.context, id));
    this.context.timers.handle(RECEIPT_TIMER, (key) => followReceipt(this.context, key));
  }

  get channels(): ReadonlyMap<string, Channel> {
    return this.context.channels;
  }

  channelViews(): ChannelView[] {
    return [...this.channels.values()].map((channel) => channel.view());
  }

  get draining(): boolean {
    return this.drain.signal.aborted;
  }

  /** Switches to a config all at once. If an adapter cannot be made, nothing changes. */
  async configure(setup: Setup, plans: ChannelPlan[]): Promise<void> {
    const { context } = this;
    const channels = await Promise.all(plans.map((plan) => this.channelFor(plan)));
    if (this.draining) return;
    const replaced = [...context.channels.values()].filter((channel) => !channels.includes(channel));
    context.setup = setup;
    context.channels = new Map(channels.map((channel) => [channel.name, channel]));
    for (const { name, adapter } of channels) this.adapters.set(name, adapter);
    for (const { adapter } of channels) adapter.commandsChanged?.();
    this.queues.applyLimits();
    await Promise.all(replaced.map((channel) => channel.stop()));
    if (this.queues.started) await this.resume();
  }

  async start(): Promise<void> {
    await this.queues.start();
    this.context.timers.start();
    await this.resume();
  }

  resend(turnId: string): Promise<number | undefined> {
    return resend(this.context, turnId);
  }

  /** Stops receiving, lets running turns finish and send, and gives back whatever is left when time is up. */
  async stop(timeoutMs: number): Promise<void> {
    this.drain.abort();
    const drained = new AbortController();
    const channels = [...this.channels.values()];
    const stopAll = (chosen: Channel[]): Promise<unknown> => Promise.all(chosen.map((channel) => channel.stop()));
    const stopping = stopAll(channels.filter(({ adapter }) => !adapter.capabilities.sendsOverLink));
    const draining = async (): Promise<void> => {
      await Promise.all([this.context.timers.stop(), this.queues.drain()]);
      await Promise.all([stopping, stopAll(channels)]);
      // What was given back goes to the other replicas now, rather than at their next sweep.
      if (this.context.coordinator.shared) await this.queues.sweep();
    };
    void draining().finally(() => drained.abort());
    await sleep(timeoutMs, drained.signal);
    this.halt.abort();
    void stopAll(channels);
    await sleep(HALT_GRACE_MS, drained.signal);
    this.queues.end();
  }

  private async resume(): Promise<void> {
    for (const channel of this.channels.values()) channel.start();
    await this.queues.sweep();
  }

  private async channelFor({ name, signature, create }: ChannelPlan): Promise<Channel> {
    const current = this.channels.get(name);
    if (current && this.signatures.get(current) === signature) return current;
    const { context, parts } = this;
    const { coordinator } = context;
    const log = context.log.child({ channel: name });
    const login = new PendingLogin(name, log, parts.showQr);
    const accept = (messages: InboundMessage[]): Promise<void> => {
      // A webhook can be receiving although a step of its set-up keeps failing.
      channel.hasConnected = true;
      return this.intake.accept(name, messages);
    };
    const adapter = await create({
      name,
      log,
      login,
      accept,
      acceptAndReply: (message, waitMs) => awaitPassiveReply(context, name, message, waitMs, () => accept([message])),
      allows: async (sender) =>
        (await identify(context, { channel: name, address: { chat: sender.id, group: false }, sender }))?.allowed ??
        false,
      commands: () => menuOf(context.setup, name),
      take: (limits) =>
        coordinator.take(limits.map((limit) => ({ ...limit, key: joinKey('channel', name, limit.key) }))),
      state: channelState(this.collections.state, name),
      conceal: (key, secret) => parts.conceal(joinKey(name, key), secret),
      file: (id) => context.files.servedBy(name, id),
      recent: (chat) => this.records.recentMessages(name, chat),
      publish: (topic, payload) => coordinator.publish(joinKey('channel', name, topic), payload),
      subscribe: (topic, listener) => coordinator.subscribe(joinKey('channel', name, topic), listener),
    });
    const ownership = new Ownership(coordinator, name, (lease) => this.queues.serveAsOwner(name, lease));
    const channel: Channel = new Channel(name, adapter, { login, ownership, log, redact: context.redact });
    this.signatures.set(channel, signature);
    return channel;
  }
}
