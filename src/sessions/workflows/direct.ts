import type { Sender } from '../../core/message.js';
import type { TurnContext } from '../../core/turn-context.js';
import { clip, codeSpan } from '../../core/values.js';
import type { SkillResult } from '../../skills/result.js';
import { workflowTool } from '../../skills/skill.js';
import type { Say } from '../../text/messages.js';
import { runIdOf } from '../../workflows/stored.js';
import type { SessionContext, Setup } from '../context.js';
import type { Setting } from '../directory.js';
import { queueUnprompted } from '../post.js';
import { asHistory, type Ending } from '../reply.js';
import type { Place, WorkflowRequest } from '../turn.js';

const CALL_KEY = 'workflow';

/** The id of the run that a turn was made for. */
export function requestedRunOf(turn: string): string {
  return runIdOf(turn, CALL_KEY);
}

/** Queues a run for someone, as if they had asked for it there. Gives its turn's id. With the same key it does nothing. */
export function startWorkflowTurn(
  context: SessionContext,
  to: Place & { sender: Sender },
  key: string,
  workflow: WorkflowRequest,
): Promise<string> {
  return queueUnprompted(context, to, key, { sender: to.sender, origin: 'api', workflow });
}

/** Runs the workflow that a turn was made for. */
export async function runRequested(
  { gate }: Setup,
  { name, inputs }: WorkflowRequest,
  say: Say,
  context: TurnContext,
): Promise<Ending> {
  const tool = workflowTool(name);
  const result = await gate.call({ tool, args: JSON.parse(inputs), key: CALL_KEY, among: [tool] }, context);
  return endingOf(result, name, codeSpan(name), say);
}

/** Like `runRequested`, with what the history keeps of it. The guard reads an ending only where there is that. */
export async function answerRequest(
  setup: Setup,
  request: WorkflowRequest & { asked: string },
  floor: string | undefined,
  { say, caller, host }: Setting,
  context: TurnContext,
): Promise<Ending> {
  const ending = await runRequested(setup, request, say, context);
  const text = request.asked || `[The workflow ${request.name} was started.]`;
  const messages = [{ role: 'user', text } as const, asHistory(ending)];
  return { ...ending, exchange: { sender: caller.id, agent: host, messages, floor } };
}

/** For a workflow that was started by name. `shown` is how the person knows it. */
export function endingOf(
  { status, text, reply, spoken }: SkillResult,
  workflow: string,
  shown: string,
  say: Say,
): Ending {
  if (status === 'ok') return { state: 'answered', reply: { text: reply ?? '' }, spoken };
  const values = { command: shown, reason: codeSpan(clip(text, 1000)) };
  const error = `workflows.${workflow}: ${text}`;
  if (status === 'refused') return { state: 'ignored', reply: { text: say('command.refused', values) }, error };
  if (status === 'unknown')
    return { state: 'failed', reply: { text: say('workflow.unknown', values) }, error, accounted: true };
  return {
    state: 'failed',
    reply: { text: reply ?? say('command.failed', values) },
    error,
    accounted: reply === undefined,
  };
}
