import { type Answer, ROUTE_KEY } from '../agents/agents.js';
import { type ApprovalOutcome, TurnSuspended } from '../core/approval.js';
import { describeError } from '../core/errors.js';
import type { Span } from '../core/trace.js';
import { codeSpan } from '../core/values.js';
import { unfinishedWrites } from '../skills/call-record.js';
import type { MessageKey } from '../text/messages.js';
import { ApiTurn } from './api/api-turn.js';
import { historyBefore } from './api/history.js';
import { closeApprovals, seekApproval } from './approvals/request.js';
import { audit } from './audit.js';
import { Spending } from './budgets/spending.js';
import { type Claim, hasExpired } from './claim.js';
import type { SessionContext, Setup } from './context.js';
import type { Setting } from './directory.js';
import { withFeedbackButtons } from './explain/commands.js';
import { offerFollowUps } from './follow-ups.js';
import { guardEnding } from './guard/ending.js';
import { type History, loadHistory } from './history.js';
import { admit } from './identity/admit.js';
import { identify } from './identity/identify.js';
import { TurnJournal } from './journal.js';
import { TurnMemory } from './memory/turn-memory.js';
import { outlast, persist } from './persist.js';
import { Progress } from './progress.js';
import type { Ending } from './reply.js';
import { respond } from './respond.js';
import { type Takeover, takeoverOf } from './takeover/takeover-turn.js';
import { withEventShown } from './trigger-turn.js';
import { DELIVERY_QUEUE } from './turn.js';
import { beginTrace, turnAttributes } from './turn-trace.js';
import { closeRuns, ensureClosing, hasBegunRun } from './workflows/closing.js';
import { TurnHost } from './workflows/host.js';

/** A turn that keeps killing its process must not do so for ever. */
const MAX_TAKEOVERS = 3;

/** Takes one claimed turn to its recorded outcome, or leaves it waiting, or gives it back if the server halts first. */
export class TurnRun {
  private readonly setup: Setup;
  private setting: Setting | undefined;
  private readonly journal: TurnJournal;
  private readonly span: Span;
  private history: History | undefined;
  private memory: TurnMemory | undefined;
  private progress: Progress | ApiTurn | undefined;
  private host: TurnHost | undefined;
  private soughtApproval = false;
  private handedOver = false;

  constructor(
    private readonly context: SessionContext,
    private readonly claim: Claim,
  ) {
    const { channel, address, sender } = claim.turn;
    this.setup = context.setup;
    this.setting = this.setup.directory.settingOf(channel, address, sender);
    this.journal = new TurnJournal(context, claim);
    this.span = beginTrace(context, claim.turn);
  }

  async run(): Promise<void> {
    const { context, claim, span } = this;
    const { turn } = claim;
    const outcome = turn.stopped || claim.signal.aborted ? undefined : await this.decide();
    if (outcome === 'wait' && (await claim.wait())) {
      this.endTrace({ state: 'waiting' });
      return void this.progress?.discard();
    }
    const decided = outcome === 'wait' ? undefined : outcome;
    if (!decided && context.halted.aborted) {
      this.endTrace({ state: 'released' });
      return claim.release();
    }
    const ending = (decided && (await this.finish(decided))) ?? (await this.finish(await this.cancellation()));
    this.endTrace(ending ?? { state: 'taken over' });
    if (!ending) return;

    const fields = { turn: turn.id, absorbed: turn.absorbed, state: ending.state, error: ending.error };
    if (ending.error) context.log.error(fields, 'turn did not go well');
    else context.log.debug(fields, 'turn ended');
    if (ending.reply) await context.coordinator.wake(DELIVERY_QUEUE, turn.conversation);
    // Or a run of pictures or commands would push what was said out of the history.
    const superseded = ending.exchange?.pace && this.history?.bookkeeping;
    if (superseded) await context.turns.update({ id: superseded }, { unset: ['history'] });
    if (this.soughtApproval || turn.epoch > 1) await this.closeCalls(ending);
    if (this.mayHaveRuns) await this.closeRuns(ending);
    if (ending.state === 'failed') await this.takeover()?.afterFailure?.();
    if (ending.exchange) await this.memory?.note(ending.exchange, Boolean(ending.answer), this.history?.turns ?? []);
    const { setting } = this;
    if (ending.answer && setting) void offerFollowUps(context, turn, ending.answer, setting, span);
  }

  private endTrace(ending: Omit<Ending, 'state'> & { state: string }): void {
    const { context, setup, claim, setting, journal, span } = this;
    const routedTo = journal.get<{ agent: string }>(ROUTE_KEY)?.agent;
    const { state, error } = ending;
    span.end(context.tracer.enabled ? turnAttributes(setup, claim.turn, setting, ending, routedTo) : { state, error });
  }

  /** Undefined if the turn was interrupted. */
  private async decide(): Promise<(Ending & { answer?: Answer }) | 'wait' | undefined> {
    const { context, claim, setup, journal, span } = this;
    const { turn, signal } = claim;
    const channel = context.channels.get(turn.channel);
    const api = turn.api && new ApiTurn(context, setup, claim, turn.api);
    if (!this.setting || !(channel || api))
      return { state: 'expired', error: `the channel ${turn.channel} is no longer configured` };
    if ((turn.takeovers ?? 0) >= MAX_TAKEOVERS) {
      return this.told('failed', 'failed.internal', `the server died ${MAX_TAKEOVERS} times while running this turn`);
    }
    // A workflow's own `timeout` says how long it may take.
    if (hasExpired(context, turn) && !hasBegunRun(turn))
      return this.told('expired', 'failed.expired', 'it waited longer than limits.expireAfter');

    try {
      const setting = (await outlast(context, () => identify(context, turn, setup))) ?? this.setting;
      this.setting = setting;
      const takeover = this.takeover();
      const intercepted = await takeover?.intercept();
      if (intercepted) return intercepted;
      // Access may have been taken away while the turn waited.
      const settled = api?.refusal(setting) ?? (await outlast(context, () => admit(context, setup, turn, setting)));
      if (settled) return settled;
      const progress = channel ? new Progress(context, claim, channel, setting.policy.streaming) : api;
      this.progress = progress;
      const { caller, chat } = setting;
      await outlast(context, () => journal.load());
      this.memory = await TurnMemory.open(context, setup, turn, setting);
      const history = await outlast(context, () =>
        api ? historyBefore(context, turn) : loadHistory(context, turn.conversation, caller.id, turn.under),
      );
      this.history = history;
      const spending = new Spending(context, setting);
      const ending = await respond(context, setup, turn, setting, history, {
        id: turn.id,
        caller,
        chat,
        late: turn.late,
        given: turn.given,
        signal,
        span,
        journal,
        readFile: (id) => outlast(context, () => context.files.read(id)),
        meter: (agent) => api?.metered(spending.meter(agent)) ?? spending.meter(agent),
        audit: (event) => audit(context, turn, event),
        seekApproval: (request) => {
          this.soughtApproval = true;
          return persist(context, () => seekApproval(context, turn, setting, request)).then(orSuspend);
        },
        tools: takeover?.tools,
        workflowHost: () => {
          this.host ??= new TurnHost({ context, setup, claim, setting, history, span, tools: takeover?.tools });
          return this.host;
        },
        onDraft: progress?.onDraft,
        onSkill: progress?.onSkill,
      });
      const guarded = await guardEnding(context, ending, { turn, setting, journal, span, signal });
      if (api) return await api.review(await spending.noted(guarded), setting, span);
      return withFeedbackButtons(context, turn, setting, await spending.noted(guarded));
    } catch (error) {
      if (signal.aborted) return undefined;
      return error instanceof TurnSuspended ? 'wait' : this.told('failed', 'failed.internal', describeError(error));
    } finally {
      await this.progress?.close();
    }
  }

  /** A turn can end without coming back to a call that an earlier run of it began, or asked approval for. */
  private async closeCalls({ state, error }: Ending): Promise<void> {
    const { context, setting } = this;
    const { turn } = this.claim;
    for (const event of unfinishedWrites(turn.id, turn.journal ?? [], setting?.caller))
      await audit(context, turn, event);
    const shutOut = state === 'ignored' && setting?.allowed === false;
    const why = shutOut
      ? `the requester ${setting.block ? 'is blocked' : 'has lost access'}`
      : (error ?? `it was ${state}`);
    await closeApprovals(context, turn, why);
  }

  private get mayHaveRuns(): boolean {
    return this.host !== undefined || hasBegunRun(this.claim.turn);
  }

  private closeRuns({ state, error }: Ending): Promise<void> {
    const { context, claim, setting } = this;
    const status = this.handedOver ? 'handedOver' : state === 'failed' ? 'failed' : 'cancelled';
    return persist(context, () => closeRuns(context, claim.turn, { status, error }, setting?.caller));
  }

  private takeover(): Takeover | undefined {
    return takeoverOf(this.context, this.claim.turn, this.setting, this.span);
  }

  private async cancellation(): Promise<Ending> {
    const passedOn = await this.takeover()?.afterStop?.(this.journal.writes);
    this.handedOver = passedOn !== undefined;
    if (passedOn) void this.progress?.discard();
    if (passedOn) return passedOn;
    const { stopped, epoch } = this.claim.turn;
    // One that was stopped before it ever ran has been counted in the reply to /stop.
    return stopped && epoch === 1 ? { state: 'cancelled' } : this.told('cancelled', 'stop.stopped');
  }

  private told(state: Ending['state'], key: MessageKey, error?: string): Ending {
    return { state, error, reply: this.setting && { text: this.setting.say(key) } };
  }

  /** Gives the ending if it was recorded. */
  private async finish<E extends Ending>(ending: E): Promise<(E & { answer?: Answer }) | undefined> {
    const noted = this.withWritesNoted(withEventShown(this.context, this.claim.turn, ending));
    const reply = noted.reply && { ...noted.reply, files: [...this.journal.files.values()] };
    const { id, conversation } = this.claim.turn;
    if (this.mayHaveRuns) await persist(this.context, () => ensureClosing(this.context, this.claim.turn));
    const repliedAt = this.mayHaveRuns
      ? await persist(this.context, () => this.context.arrivals.next(conversation))
      : undefined;
    if (!(await this.claim.finish({ ...noted, reply, repliedAt }))) return undefined;
    // No part will take the preview's place.
    if (this.host && !reply?.text) void this.progress?.discard();
    const { exchange } = noted;
    if (exchange) this.context.sessionCache.keep(conversation, [{ id, exchange }, ...(this.history?.turns ?? [])]);
    return ending;
  }

  /** A turn that did not answer may still have changed something, and the person and later prompts must know. */
  private withWritesNoted(ending: Ending): Ending {
    const { journal, setting, claim } = this;
    const whole = ending.accounted || (ending.state === 'answered' && ending.error === undefined);
    if (whole || journal.writes.length === 0 || !ending.reply || !setting) return ending;
    const text = `${ending.reply.text}\n\n${setting.say('note.writes', { skills: journal.writes.map(codeSpan).join(', ') })}`;
    const asked = this.context.redact(claim.turn.mergedText ?? claim.turn.text);
    const messages = [{ role: 'user', text: asked } as const, { role: 'assistant', text } as const];
    return {
      ...ending,
      reply: { text },
      exchange: ending.exchange ?? { sender: setting.caller.id, agent: setting.host, messages },
    };
  }
}

function orSuspend(outcome: ApprovalOutcome | undefined): ApprovalOutcome {
  if (!outcome) throw new TurnSuspended('it awaits approval');
  return outcome;
}
