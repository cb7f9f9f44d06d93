import { type Answer, ROUTE_KEY } from '../agents/answer.js';
import type { Span } from '../core/trace.js';
import type { ApiTurn } from './api/api-turn.js';
import type { Claim } from './claim.js';
import type { SessionContext, Setup } from './context.js';
import { decide, type RunState, told } from './decide.js';
import type { Setting } from './directory.js';
import { offerFollowUps } from './follow-ups.js';
import type { History } from './history.js';
import { TurnJournal } from './journal.js';
import type { TurnMemory } from './memory/turn-memory.js';
import { persist } from './persist.js';
import type { Progress } from './progress.js';
import type { Ending } from './reply.js';
import { type Takeover, takeoverOf } from './takeover/takeover-turn.js';
import { withEventShown } from './trigger-turn.js';
import { DELIVERY_QUEUE } from './turn.js';
import { beginTrace, turnAttributes } from './turn-trace.js';
import { closeCalls, withWritesNoted } from './unfinished-calls.js';
import { closeRuns, ensureClosing, hasBegunRun } from './workflows/closing.js';
import type { TurnHost } from './workflows/host.js';

/** Takes one claimed turn to its recorded outcome, or leaves it waiting, or gives it back if the server halts first. */
export class TurnRun implements RunState {
  readonly setup: Setup;
  setting: Setting | undefined;
  readonly journal: TurnJournal;
  readonly span: Span;
  history: History | undefined;
  memory: TurnMemory | undefined;
  progress: Progress | ApiTurn | undefined;
  host: TurnHost | undefined;
  soughtApproval = false;
  private handedOver = false;

  constructor(
    readonly context: SessionContext,
    readonly claim: Claim,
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
    const outcome = turn.stopped || claim.signal.aborted ? undefined : await decide(this);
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
    if (this.soughtApproval || turn.epoch > 1) await closeCalls(context, this.claim.turn, this.setting, ending);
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
    return stopped && epoch === 1 ? { state: 'cancelled' } : told(this, 'cancelled', 'stop.stopped');
  }

  /** Gives the ending if it was recorded. */
  private async finish<E extends Ending>(ending: E): Promise<(E & { answer?: Answer }) | undefined> {
    const shown = withEventShown(this.context, this.claim.turn, ending);
    const noted = withWritesNoted(this.context, this.claim.turn, this.setting, this.journal, shown);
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
}
