import type { Grounding } from '../core/aid.js';
import type { TurnContext } from '../core/turn-context.js';
import { RUN_MARK, type RunMark } from '../skills/call-record.js';
import type { Gate } from '../skills/gate.js';
import { workflowTool } from '../skills/skill.js';
import type { Agent } from './agent.js';
import { AgentFailure } from './failure.js';

function keyOf(agent: string, askedAt: string): string {
  return `${askedAt}/workflow:${agent}`;
}

/** A run that has begun outranks the agent's config, which may have changed since. */
export function workflowOf({ name, config }: Agent, askedAt: string, { journal }: TurnContext): string | undefined {
  return journal.get<RunMark>(keyOf(name, askedAt) + RUN_MARK)?.workflow ?? config.workflow;
}

/** Has an agent's workflow answer a message, which becomes its first input. */
export async function answerByWorkflow(
  agent: Agent,
  gate: Gate,
  text: string,
  askedAt: string,
  context: TurnContext,
): Promise<Grounding> {
  const { name } = agent;
  const workflow = workflowOf(agent, askedAt, context) as string;
  const tool = workflowTool(workflow);
  const [first] = Object.keys(gate.describe(tool)?.parameters.properties ?? {});
  const args = first === undefined ? {} : { [first]: text };
  const result = await gate.call({ tool, args, key: keyOf(name, askedAt), among: [tool] }, context);
  if (result.status === 'ok') return { marked: result.reply ?? '', plain: result.spoken || result.text, sources: [] };
  const cause = `workflows.${workflow}: ${result.text}`;
  if (result.status === 'unknown') throw new AgentFailure('unknownOutcome', name, cause, workflow);
  const kind = result.status === 'refused' ? 'refused' : 'internal';
  throw Object.assign(new AgentFailure(kind, name, cause, result.text), { told: result.reply });
}
