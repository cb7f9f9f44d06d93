import type { Answer } from '../../agents/answer.js';
import type { Span } from '../../core/trace.js';
import type { Draft } from '../../core/turn-context.js';
import { BudgetReached, type Meter } from '../../core/usage.js';
import { codeSpan } from '../../core/values.js';
import { unescaped } from '../../text/as-text.js';
import { Spending } from '../budgets/spending.js';
import type { Claim } from '../claim.js';
import type { SessionContext, Setup } from '../context.js';
import type { Setting } from '../directory.js';
import { followUpsOf } from '../follow-ups.js';
import { checkText } from '../guard/check.js';
import { BLOCKED_ANSWER } from '../guard/ending.js';
import { persist } from '../persist.js';
import type { Ending } from '../reply.js';
import { hint } from './hints.js';
import { outputsOf, textsIn } from './outputs.js';
import type { CallRecord, Used } from './stored.js';

const DRAFT_EVERY_MS = 30;
/** Each draft is checked and sent whole, so a long one goes less often. */
const DRAFT_CHARS_PER_MS = 100;

/** For a client that began to listen after the model fell silent. */
const REPEAT_MS = 500;

type Answered = Ending & { answer?: Answer };

/** What an API call adds to one run of its turn. It stands in for `Progress`. */
export class ApiTurn {
  readonly onSkill = undefined;
  private readonly record: CallRecord;
  private readonly used: Used;
  private draft: Draft | undefined;
  private timer: NodeJS.Timeout | undefined;
  private repeating: NodeJS.Timeout | undefined;
  private shown = '';
  private closed = false;

  constructor(
    private readonly context: SessionContext,
    private readonly setup: Setup,
    private readonly claim: Claim,
    record: CallRecord,
  ) {
    const call = claim.turn.address.replyTo ?? record.id;
    const before = record.used?.find((used) => used.call === call);
    this.used = { call, inputTokens: 0, outputTokens: 0, cost: '0', ...before };
    // Only the latest calls of a long dialogue are still asked about.
    const others = (record.used ?? []).filter((used) => used !== before).slice(-100);
    this.record = { ...record, used: [...others, this.used] };
  }

  readonly onDraft = (draft: Draft): void => {
    // After a question, nothing here says whether the call that answered it is streamed.
    if (this.closed || (!this.record.streamed && this.used.call === this.record.id)) return;
    this.draft = draft;
    this.timer ??= setTimeout(() => this.showDraft(), 0);
    this.repeating ??= setInterval(() => this.publish(), REPEAT_MS);
  };

  /** The key may have lost the workflow while the turn waited. */
  refusal({ say }: Setting): Ending | undefined {
    const { workflow, channel } = this.claim.turn;
    if (!workflow || this.setup.directory.apiKeyOn(channel)?.workflows.includes(workflow.name)) return undefined;
    return { state: 'ignored', reply: { text: say('api.outOfScope', { name: codeSpan(workflow.name) }) } };
  }

  metered(meter: Meter): Meter {
    const { used, record } = this;
    return {
      admit: () =>
        meter.admit().catch((error) => {
          if (error instanceof BudgetReached) record.overBudget = true;
          throw error;
        }),
      charge: (usage, model) => {
        used.inputTokens += usage.inputTokens;
        used.outputTokens += usage.outputTokens;
        used.cost = String(BigInt(used.cost) + usage.cost);
        return meter.charge(usage, model);
      },
    };
  }

  /** Takes an ending that the guard has passed, and gives the one to record. */
  async review(ending: Answered, setting: Setting, span: Span): Promise<Answered> {
    const { context, record } = this;
    const { turn } = this.claim;
    this.stopDrafts();
    if (ending.state === 'answered' && !ending.reply && context.runs.inUse) {
      const [question] = await persist(context, () => context.questions.find({ answeredBy: turn.id }, { limit: 1 }));
      record.continues = question?.turn;
    }
    if (ending.answer?.agent.config.followUps && record.suggests) {
      const meter = this.metered(new Spending(context, setting).meter(ending.answer.agent.name));
      record.followUps = await followUpsOf(context, turn, ending.answer, setting, span, meter);
    }
    const blocked = ending.state === 'answered' && turn.workflow && (await this.guardOutputs(setting, span));
    return blocked || (record.unsaved ? { ...ending, exchange: undefined } : ending);
  }

  /** Before the turn ends or waits, so that whoever reads its outcome finds what it used. */
  async close(): Promise<void> {
    this.stopDrafts();
    await this.claim.update({ set: { api: { ...this.record, ranUntil: Date.now() } } });
  }

  /** No preview is ever stored. */
  async discard(): Promise<void> {}

  /** The caller gets a workflow's outputs whole, and its reply may show only some of them. */
  private async guardOutputs({ caller, say }: Setting, span: Span): Promise<Ending | undefined> {
    const { context } = this;
    const { turn, signal } = this.claim;
    if (!context.setup.guard) return undefined;
    const text = textsIn(await persist(context, () => outputsOf(context, turn.id))).join('\n\n');
    const block = await checkText(context, 'output', text, { turn, caller, span, signal });
    return block && { state: 'failed', reply: { text: say(block.message) }, error: BLOCKED_ANSWER + block.reason };
  }

  private showDraft(): void {
    const { context, draft } = this;
    this.draft = undefined;
    this.timer = undefined;
    if (!draft) return;
    const whole = draft();
    const showable = context.setup.guard?.showable(whole) ?? whole;
    // As its stored part will be, and so without half of an entity.
    const text = unescaped(showable.replace(/&#?\d{0,3}$/, '')).trim();
    const changed = text !== this.shown;
    this.shown = text;
    if (changed) this.publish();
    this.timer = setTimeout(() => this.showDraft(), DRAFT_EVERY_MS + whole.length / DRAFT_CHARS_PER_MS);
  }

  private publish(): void {
    const { context, claim, shown: text } = this;
    if (text === '' || !claim.hold.held() || claim.signal.aborted) return;
    void hint(context.coordinator, claim.turn.conversation, { call: this.used.call, text });
    this.repeating?.refresh();
  }

  private stopDrafts(): void {
    this.closed = true;
    clearTimeout(this.timer);
    clearInterval(this.repeating);
  }
}
