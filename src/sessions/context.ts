import type { Agents } from '../agents/agents.js';
import type { Capabilities } from '../core/adapter.js';
import type { Logger } from '../core/logger.js';
import type { RenderedPart } from '../core/message.js';
import type { Meter } from '../core/usage.js';
import type { Memories } from '../memory/memories.js';
import type { Memory } from '../memory/memory.js';
import type { Gate } from '../skills/gate.js';
import type { Blobs, Collection } from '../store/collection.js';
import type { Coordinator } from '../store/coordinator.js';
import type { Redact } from '../text/redactor.js';
import type { AuditLog } from '../traces/audit-log.js';
import type { Tracer } from '../traces/tracer.js';
import type { Runs } from '../workflows/runs.js';
import type { Activity } from './activity.js';
import type { Approval } from './approvals/approval.js';
import type { ArrivalClock } from './arrival-clock.js';
import type { Arriving } from './arriving.js';
import type { Backlog } from './backlog.js';
import type { Ledger } from './budgets/ledger.js';
import type { Channel } from './channel.js';
import type { Directory } from './directory.js';
import type { Files } from './files.js';
import type { Guard } from './guard/guard.js';
import type { Account, LinkCode } from './identity/account.js';
import type { PassiveReply } from './passive-reply.js';
import type { SessionConfig } from './schema.js';
import type { SentMessage } from './sent-message.js';
import type { SessionCache } from './session-cache.js';
import type { Case } from './takeover/case.js';
import type { Timers } from './timers.js';
import type { Turn } from './turn.js';
import type { Question } from './workflows/question.js';

/** All that comes from one version of the config. A turn keeps the one it started with. */
export interface Setup {
  config: SessionConfig;
  version: string;
  directory: Directory;
  agents: Agents;
  gate: Gate;
  guard?: Guard;
  memories: Memories;
}

/** What the parts of the session layer share. */
export interface SessionContext {
  turns: Collection<Turn>;
  sentMessages: Collection<SentMessage>;
  passiveReplies: Collection<PassiveReply>;
  approvals: Collection<Approval>;
  accounts: Collection<Account>;
  linkCodes: Collection<LinkCode>;
  cases: Collection<Case>;
  questions: Collection<Question>;
  runs: Runs;
  memory: Memory;
  activity: Activity;
  arrivals: ArrivalClock;
  arriving: Arriving;
  sessionCache: SessionCache;
  backlog: Backlog;
  timers: Timers;
  ledger: Ledger;
  /** In a sandbox, what pays for every model call. */
  sponsor?(): Meter;
  auditLog: AuditLog;
  blobs: Blobs;
  files: Files;
  coordinator: Coordinator;
  tracer: Tracer;
  log: Logger;
  redact: Redact;
  /** Replaced on reload. */
  setup: Setup;
  channels: Map<string, Channel>;
  /** Also of a channel that a reload has removed, since it may be put back before a reply expires. */
  capabilitiesOf(channel: string): Capabilities | undefined;
  render(channel: string, markdown: string): RenderedPart[];
  /** Aborts when shutdown begins: start nothing new. */
  draining: AbortSignal;
  /** Aborts when shutdown's time is up: let go of everything. */
  halted: AbortSignal;
}
