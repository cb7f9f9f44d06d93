import { TurnSuspended } from '../core/approval.js';
import type { ChatMessage, UserMessage } from '../core/chat.js';
import { MAX_ANSWER_CHARS } from '../core/message.js';
import type { TurnContext } from '../core/turn-context.js';
import { clip, codeSpan } from '../core/values.js';
import type { Say } from '../text/messages.js';
import type { Agent } from './agent.js';
import type { Agents } from './agents.js';
import type { QuickReply } from './botkit/replies.js';
import { AgentFailure } from './failure.js';
import { fallBack } from './fallback.js';
import { type PastExchange, signed } from './prompt.js';
import type { Route } from './router.js';
import { shownAnswer } from './shown-answer.js';
import { ToolLoop } from './tool-loop.js';
import { workflowOf } from './workflow-mode.js';

export const ROUTE_KEY = 'route';

export interface Question {
  /** The chat's agent. */
  host: string;
  /** The agent that has this person's conversation. */
  floor?: string;
  /** The agent that the person named for this message. */
  chosen?: string;
  /** The person's own words, which routing reads. */
  text: string;
  /** What the model reads, where that is more: with the quoted message and the attachments. */
  whole?: Omit<UserMessage, 'role'>;
  history: PastExchange[];
  say: Say;
}

export interface Answer {
  /** Markdown for the person. It says so if something failed, and is empty if a Botkit handler said nothing. */
  text: string;
  choices?: QuickReply[];
  agent: Agent;
  floor: string | undefined;
  /** What later prompts should see of this turn. */
  messages: ChatMessage[];
  failed: boolean;
  /** For admins: why it failed, or which part of it did. */
  error?: string;
}

/** Routes a person's message, and has an agent answer it or says why none could. */
export async function answerQuestion(agents: Agents, question: Question, context: TurnContext): Promise<Answer> {
  const { team } = agents.under(question.host);
  const route = await routeOf(agents, question, context);
  context.span.child('route', route.agent.name, { by: route.by, ...route.reason }).end();
  if (!route.agent.model && !route.agent.scripted && !workflowOf(route.agent, '', context))
    return answerWithoutModel(agents, question, route, context);

  const { say } = question;
  const work = agents.workOf(team, question.text, say);
  const whole = question.whole ?? { text: question.text };
  const input = work.redact(context.chat.group ? signed(context.caller.name, whole.text) : whole.text);
  const loop = new ToolLoop(work, route.agent, question.history, { ...whole, role: 'user', text: input });
  try {
    const answer = await loop.run(context);
    const { message } = answer;
    const text = clip(message.text, MAX_ANSWER_CHARS);
    const { featureReply } = loop;
    const lent = route.by !== 'command' && loop.agent === route.agent && !team.keepsFloor(route.agent);
    const yields = featureReply ? !featureReply.dialog && (lent || !featureReply.heard) : lent && route.by === 'rule';
    return {
      text: shownAnswer(loop, answer, say),
      agent: loop.agent,
      choices: featureReply?.choices,
      floor: yields || letsGo(loop.agent, route) ? undefined : loop.agent.name,
      // Providers refuse an empty message.
      messages: text || !featureReply ? [...loop.messages, { ...message, text }] : [],
      failed: false,
      error: [...loop.failedSubAgents].map(([agent, cause]) => `${agent}: ${cause}`).join('; ') || undefined,
    };
  } catch (error) {
    // Later messages may move the floor while this one waits.
    if (error instanceof TurnSuspended && !context.journal.get(ROUTE_KEY))
      await context.journal.record(ROUTE_KEY, { agent: route.agent.name, by: route.by });
    if (!(error instanceof AgentFailure)) throw error;
    const told =
      error.told ??
      error.cap?.told ??
      say(`failed.${error.kind}`, { agent: codeSpan(error.agent), call: codeSpan(error.call) });
    const untouched = (error.kind === 'model' || error.cap?.knowledgeOnly) && loop.untouched;
    // Without a model, neither a host nor the agent that has the floor can pass the message on.
    const mayGuess = loop.agent === route.agent && (route.by === 'host' || route.by === 'floor');
    const why = error.cap ? 'budget' : 'down';
    const fixed = untouched
      ? await fallBack(agents.partsUnder(question.host), { ...question, routed: loop.agent, mayGuess, why }, context)
      : undefined;
    const floor = route.by === 'command' ? route.agent.name : question.floor;
    if (error.cap && fixed?.text) return { text: fixed.text, agent: fixed.agent, floor, messages: [], failed: false };
    return {
      text: fixed?.text ?? [clip(error.said ?? '', MAX_ANSWER_CHARS), told].filter(Boolean).join('\n\n'),
      agent: loop.agent,
      floor,
      messages: [...loop.messages, { role: 'assistant', text: told }],
      failed: true,
      error: error.message,
    };
  }
}

/** A workflow cannot hand back, so its agent keeps the floor only where the person has chosen it. */
function letsGo(agent: Agent, route: Route): boolean {
  return (
    agent.config.mode === 'workflow' && !(agent === route.agent && (route.by === 'command' || route.by === 'floor'))
  );
}

async function routeOf(agents: Agents, { host, chosen, floor, text }: Question, context: TurnContext): Promise<Route> {
  const { team, router } = agents.under(host);
  const recorded = context.journal.get<{ agent: string; by: Route['by'] }>(ROUTE_KEY);
  const resumed = team.members.get(recorded?.agent ?? '');
  if (recorded && resumed) return { agent: resumed, by: recorded.by };
  const named = team.members.get(chosen ?? '');
  if (named) return { agent: named, by: 'command' };
  // The answer to a dialog's question may well hold a rule's keyword.
  const holder = team.members.get(floor ?? '');
  if (holder?.features && holder !== team.host && (await holder.features.awaits(context)))
    return { agent: holder, by: 'floor' };
  const route = router.route(text, floor);
  const guess = route.by === 'host' && !route.agent.model ? router.bestGuess(text) : undefined;
  return guess?.scripted ? { agent: guess, by: 'examples' } : route;
}

async function answerWithoutModel(
  agents: Agents,
  question: Question,
  route: Route,
  context: TurnContext,
): Promise<Answer> {
  const { say } = question;
  const { agent, text } = await fallBack(
    agents.partsUnder(question.host),
    { ...question, routed: route.agent, mayGuess: route.by === 'host', why: 'fixed' },
    context,
  );
  const routed = agent.name === question.host ? [] : [say('noModel.routed', { agent: codeSpan(agent.name) })];
  return {
    text: text ?? [...routed, say('noModel.notice')].join('\n\n'),
    agent,
    floor: route.by === 'command' ? agent.name : question.floor,
    messages: [],
    failed: false,
  };
}
