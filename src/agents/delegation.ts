import type { Grounding, Source } from '../core/aid.js';
import type { ChatMessage } from '../core/chat.js';
import type { TurnContext } from '../core/turn-context.js';
import type { ModelAnswer } from '../models/chat-model.js';
import type { Agent } from './agent.js';
import type { FeatureReply } from './botkit/features.js';
import { AgentFailure, callsMade } from './failure.js';

/** A sub-agent's answer to its host's question, as it is journalled. */
export interface Delegated {
  agent: string;
  text: string;
  failures: [agent: string, cause: string][];
  sources?: Source[];
}

/** A tool loop that starts at the sub-agent. */
export interface SubRun {
  agent: Agent;
  messages: ChatMessage[];
  failedSubAgents: Map<string, string>;
  featureReply: FeatureReply | undefined;
  grounding: Grounding | undefined;
  borrowedSources: Source[];
  run(context: TurnContext): Promise<ModelAnswer>;
}

/** A failure becomes text for the host's model, unless it leaves the outcome of a write unknown. */
export async function askSubAgent(loop: SubRun, context: TurnContext): Promise<Delegated> {
  const target = loop.agent;
  const text = await loop.run({ ...context, onDraft: undefined, tools: undefined }).then(
    ({ message, cut }) =>
      (loop.featureReply ? relayed(message.text, loop.featureReply) : message.text) +
      (cut ? '\n[This answer was cut off.]' : ''),
    (error) => {
      if (!(error instanceof AgentFailure) || error.kind === 'unknownOutcome') throw error;
      loop.failedSubAgents.set(target.name, error.message);
      return `Failed: ${target.name} gave no answer (cause: ${error.kind}). Say that its part is missing.${callsMade(loop.messages)}`;
    },
  );
  const own = loop.agent.config.recall.cite ? (loop.grounding?.sources ?? []) : [];
  const sources = [...own, ...loop.borrowedSources].map(({ source, place }) => ({ source, place }));
  return { agent: target.name, text, failures: [...loop.failedSubAgents], sources };
}

/** A Botkit agent's answer as its host's model reads it. */
function relayed(text: string, { choices }: FeatureReply): string {
  const offered = choices.map(({ label, text }) => `${label} (answer ${JSON.stringify(text)})`).join(', ');
  return offered ? `${text}\n[Its choices: ${offered}]` : text || '[It took the request, and said nothing.]';
}
