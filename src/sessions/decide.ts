import type { Answer } from '../agents/answer.js';
import { type ApprovalOutcome, TurnSuspended } from '../core/approval.js';
import { describeError } from '../core/errors.js';
import type { Span } from '../core/trace.js';
import type { MessageKey } from '../text/messages.js';
import { ApiTurn } from './api/api-turn.js';
import { historyBefore } from './api/history.js';
import { seekApproval } from './approvals/request.js';
import { audit } from './audit.js';
import { Spending } from './budgets/spending.js';
import { type Claim, hasExpired } from './claim.js';
import type { SessionContext, Setup } from './context.js';
import type { Setting } from './directory.js';
import { withFeedbackButtons } from './explain/commands.js';
import { guardEnding } from './guard/ending.js';
import { type History, loadHistory } from './history.js';
import { admit } from './identity/admit.js';
import { identify } from './identity/identify.js';
import type { TurnJournal } from './journal.js';
import { TurnMemory } from './memory/turn-memory.js';
import { outlast, persist } from './persist.js';
import { Progress } from './progress.js';
import type { Ending } from './reply.js';
import { respond } from './respond.js';
import { takeoverOf } from './takeover/takeover-turn.js';
import { hasBegunRun } from './workflows/closing.js';
import { TurnHost } from './workflows/host.js';

/** A turn that keeps killing its process must not do so for ever. */
const MAX_TAKEOVERS = 3;

/** One run of a claimed turn. `decide` fills in the rest as far as it gets, for whatever ends the turn. */
export interface RunState {
  readonly context: SessionContext;
  readonly claim: Claim;
  readonly setup: Setup;
  readonly journal: TurnJournal;
  readonly span: Span;
  setting: Setting | undefined;
  history: History | undefined;
  memory: TurnMemory | undefined;
  progress: Progress | ApiTurn | undefined;
  host: TurnHost | undefined;
  soughtApproval: boolean;
}

/** Works out how a turn ends, which its caller records. Undefined if the turn was interrupted. */
export async function decide(run: RunState): Promise<(Ending & { answer?: Answer }) | 'wait' | undefined> {
  const { context, claim, setup, journal, span } = run;
  const { turn, signal } = claim;
  const channel = context.channels.get(turn.channel);
  const api = turn.api && new ApiTurn(context, setup, claim, turn.api);
  if (!run.setting || !(channel || api))
    return { state: 'expired', error: `the channel ${turn.channel} is no longer configured` };
  if ((turn.takeovers ?? 0) >= MAX_TAKEOVERS) {
    return told(run, 'failed', 'failed.internal', `the server died ${MAX_TAKEOVERS} times while running this turn`);
  }
  // A workflow's own `timeout` says how long it may take.
  if (hasExpired(context, turn) && !hasBegunRun(turn))
    return told(run, 'expired', 'failed.expired', 'it waited longer than limits.expireAfter');

  try {
    const setting = (await outlast(context, () => identify(context, turn, setup))) ?? run.setting;
    run.setting = setting;
    const takeover = takeoverOf(context, turn, setting, span);
    const intercepted = await takeover?.intercept();
    if (intercepted) return intercepted;
    // Access may have been taken away while the turn waited.
    const settled = api?.refusal(setting) ?? (await outlast(context, () => admit(context, setup, turn, setting)));
    if (settled) return settled;
    const progress = channel ? new Progress(context, claim, channel, setting.policy.streaming) : api;
    run.progress = progress;
    const { caller, chat } = setting;
    await outlast(context, () => journal.load());
    run.memory = await TurnMemory.open(context, setup, turn, setting);
    const history = await outlast(context, () =>
      api ? historyBefore(context, turn) : loadHistory(context, turn.conversation, caller.id, turn.under),
    );
    run.history = history;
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
        run.soughtApproval = true;
        return persist(context, () => seekApproval(context, turn, setting, request)).then(orSuspend);
      },
      tools: takeover?.tools,
      workflowHost: () => {
        run.host ??= new TurnHost({ context, setup, claim, setting, history, span, tools: takeover?.tools });
        return run.host;
      },
      onDraft: progress?.onDraft,
      onSkill: progress?.onSkill,
    });
    const guarded = await guardEnding(context, ending, { turn, setting, journal, span, signal });
    if (api) return await api.review(await spending.noted(guarded), setting, span);
    return withFeedbackButtons(context, turn, setting, await spending.noted(guarded));
  } catch (error) {
    if (signal.aborted) return undefined;
    return error instanceof TurnSuspended ? 'wait' : told(run, 'failed', 'failed.internal', describeError(error));
  } finally {
    await run.progress?.close();
  }
}

export function told({ setting }: RunState, state: Ending['state'], key: MessageKey, error?: string): Ending {
  return { state, error, reply: setting && { text: setting.say(key) } };
}

function orSuspend(outcome: ApprovalOutcome | undefined): ApprovalOutcome {
  if (!outcome) throw new TurnSuspended('it awaits approval');
  return outcome;
}
