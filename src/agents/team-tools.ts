import type { ToolSpec } from '../core/chat.js';
import type { Agent } from './agent.js';
import type { Team } from './team.js';

export const TRANSFER_PREFIX = 'transfer_to_';
export const ASK_PREFIX = 'ask_';

/** A tool that reaches another agent. */
export interface TeamTool extends ToolSpec {
  kind: 'transfer' | 'ask';
  target: Agent;
}

const TRANSFER_PARAMETERS = {
  type: 'object',
  properties: { reason: { type: 'string', description: 'Why, in a few words.' } },
  required: [],
};
const ASK_PARAMETERS = {
  type: 'object',
  properties: { question: { type: 'string', description: 'The whole task. The agent sees nothing else.' } },
  required: ['question'],
};

/** `top` is the agent at which this run began to answer a host's question, and which cannot hand back. */
export function teamTools(team: Team, agent: Agent, top: Agent | undefined): TeamTool[] {
  const transfer = (target: Agent, description: string): TeamTool => ({
    kind: 'transfer',
    target,
    name: TRANSFER_PREFIX + target.name,
    description,
    parameters: TRANSFER_PARAMETERS,
  });
  const tools = team.subAgentsOf(agent).map((target): TeamTool => {
    const about = target.config.description ?? '';
    if (agent.config.dispatch === 'transfer')
      return transfer(target, `Pass the conversation to ${target.name}. ${about}`.trim());
    const description = `Ask ${target.name} and get its answer. ${about}`.trim();
    return { kind: 'ask', target, name: ASK_PREFIX + target.name, description, parameters: ASK_PARAMETERS };
  });
  const host = agent === top ? undefined : team.hostOf(agent);
  if (host)
    tools.push(transfer(host, `Hand the conversation back to ${host.name}, when the request is not yours to answer.`));
  return tools;
}
