import type { Source } from '../core/aid.js';
import type { ToolCall, ToolResultMessage } from '../core/chat.js';
import type { TurnContext } from '../core/turn-context.js';
import { forModel, MALFORMED_CALL } from '../skills/result.js';
import type { Agent } from './agent.js';
import type { Aids } from './aids.js';
import { askSubAgent, type Delegated, type SubRun } from './delegation.js';
import { AgentFailure, describeCall } from './failure.js';
import type { TeamTool } from './team-tools.js';
import type { TurnWork } from './turn-work.js';

const MAX_PARALLEL_CALLS = 16;
const ANSWER_MARK = ':answer';

/** What the calls need of the tool loop that makes them. */
export interface CallParts {
  work: TurnWork;
  agent: Agent;
  aids: Aids;
  /** The loop's own two, to which each sub-agent's answer adds. */
  failedSubAgents: Map<string, string>;
  borrowedSources: Source[];
  toolNamed(name: string): TeamTool | undefined;
  /** Without a question, the sub-agent is asked the message itself. */
  subRun(target: Agent, askedAt: string, question?: string): SubRun;
}

interface Requested {
  call: ToolCall;
  place: number;
  tool: TeamTool | undefined;
}

interface Ran {
  /** Without the transfers, if one is to be followed. Each has a result, even where it threw. */
  calls: ToolCall[];
  results: ToolResultMessage[];
  errors: unknown[];
  transfer: Requested | undefined;
}

/** Runs the calls of one model response side by side. */
export async function runCalls(parts: CallParts, made: ToolCall[], key: string, context: TurnContext): Promise<Ran> {
  const { work } = parts;
  const requested = made.map((call, place): Requested => ({ call, place, tool: parts.toolNamed(call.name) }));
  const transfer = work.hopsLeft > 0 ? requested.find(({ tool }) => tool?.kind === 'transfer') : undefined;
  if (transfer) work.hopsLeft--;
  const toRun = requested.filter(({ tool }) => !transfer || tool?.kind !== 'transfer');
  const calls = toRun.map(({ call }) => call);

  // A call's key is its place in the response as recorded, which no change of config can move.
  // Every call is waited for, so that no write is still running when the turn ends.
  const settled = await Promise.allSettled(
    toRun.map(async (one, index) => {
      if (index >= MAX_PARALLEL_CALLS) return `Not run: make at most ${MAX_PARALLEL_CALLS} calls at once.`;
      return runCall(parts, one, `${key}.${one.place}`, context);
    }),
  );
  const results = settled.map((outcome, index): ToolResultMessage => {
    const text = outcome.status === 'fulfilled' ? outcome.value : 'No result came back. The outcome is unknown.';
    return { role: 'tool', callId: (calls[index] as ToolCall).id, text };
  });
  const errors = settled.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
  return { calls, results, errors, transfer };
}

async function runCall(
  parts: CallParts,
  { call, tool }: Requested,
  key: string,
  context: TurnContext,
): Promise<string> {
  const { agent, work, aids, failedSubAgents } = parts;
  if (call.malformed) return MALFORMED_CALL;
  const answered = context.journal.get<Delegated>(key + ANSWER_MARK);
  if (tool || answered) {
    if (work.hopsLeft <= 0 && !answered) return 'Not run: this turn has used all its hops. Answer by yourself.';
    work.hopsLeft--;
    const result = answered ?? (await delegate(parts, (tool as TeamTool).target, call, key, context));
    for (const [name, cause] of result.failures) failedSubAgents.set(name, cause);
    if (!result.failures.some(([name]) => name === result.agent)) failedSubAgents.delete(result.agent);
    parts.borrowedSources.push(...(result.sources ?? []));
    return result.text;
  }
  const { name, args } = call;
  const own = aids.tools(context).find(({ spec }) => spec.name === name);
  if (own) return work.redact(await own.run(args, context.signal, `${context.id}#${key}`));
  const { status, text } = await work.gate.call({ tool: name, args, key, among: agent.skills }, context);
  if (status === 'unknown') {
    // The turn ends here, so that only a person can ask for the write again.
    throw new AgentFailure(
      'unknownOutcome',
      agent.name,
      `the outcome of ${name} is unknown: ${text}`,
      describeCall(call),
    );
  }
  return forModel({ status, text });
}

async function delegate(
  parts: CallParts,
  target: Agent,
  { args }: ToolCall,
  key: string,
  context: TurnContext,
): Promise<Delegated> {
  const question = typeof args.question === 'string' && args.question.trim() ? args.question : undefined;
  const result = await askSubAgent(parts.subRun(target, key, question), context);
  await context.journal.record(key + ANSWER_MARK, result);
  return result;
}
