import type { Actor } from '../../core/audit.js';
import { RUN_MARK } from '../../skills/call-record.js';
import { type Run, UNENDED } from '../../workflows/stored.js';
import { audit } from '../audit.js';
import type { SessionContext } from '../context.js';
import type { Turn } from '../turn.js';
import { resumeOrRetry, UNFINISHED } from '../waiting.js';
import { withdrawQuestions } from './asking.js';

/** Its key is a run's id. */
export const RUN_TIMER = 'workflow';
const CLOSING_MS = 5000;

/** A turn can end without coming back to a run that it began. */
export function closeRuns(
  context: SessionContext,
  turn: Turn,
  ending: Pick<Run, 'status' | 'error'>,
  caller?: Actor,
): Promise<void> {
  return context.runs.close(turn.id, ending, caller, async (run, unfinished) => {
    for (const event of unfinished) await audit(context, turn, event);
    await withdrawQuestions(context, turn.id, run);
    await context.timers.cancel(RUN_TIMER, run);
  });
}

/** Before a turn's ending is recorded, so that a crash after that cannot leave a run open for ever. */
export async function ensureClosing({ runs, timers }: SessionContext, { id }: Turn): Promise<void> {
  for (const run of await runs.stored.runs.find({ turn: id, status: { in: UNENDED } }, { project: [] }))
    await timers.set(RUN_TIMER, run.id, Date.now() + CLOSING_MS);
}

/** The timer's work: lets a waiting run go on, or closes one whose turn ended just before a crash. */
export async function wakeRun(context: SessionContext, id: string): Promise<number | undefined> {
  const run = await context.runs.stored.runs.get(id);
  const turn = run && (await context.turns.get(run.turn));
  if (!turn) return undefined;
  if (!UNFINISHED.includes(turn.state))
    return void (await closeRuns(context, turn, { status: 'cancelled', error: turn.error }));
  return resumeOrRetry(context, turn.id);
}

/** Whether an earlier run of the turn began a workflow. What let it begin is then not asked again. */
export function hasBegunRun({ journal = [] }: Turn): boolean {
  return journal.some(({ key }) => key.endsWith(RUN_MARK));
}
