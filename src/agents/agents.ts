import type { Aide } from '../core/aid.js';
import { TurnSuspended } from '../core/approval.js';
import type { ChatMessage, UserMessage } from '../core/chat.js';
import { MAX_ANSWER_CHARS } from '../core/message.js';
import type { TurnContext } from '../core/turn-context.js';
import { clip, codeSpan } from '../core/values.js';
import type { Models } from '../models/models.js';
import type { Gate } from '../skills/gate.js';
import type { Say } from '../text/messages.js';
import type { Redact } from '../text/redactor.js';
import { type Agent, compileAgent } from './agent.js';
import { zonedClock } from './agent-scope.js';
import type { LoadedFeatures } from './botkit/library.js';
import type { QuickReply } from './botkit/replies.js';
import type { Speaker } from './botkit/state.js';
import { AgentFailure } from './failure.js';
import { type FallbackParts, fallBack } from './fallback.js';
import type { PromptedPersona } from './persona.js';
import { type PastExchange, signed } from './prompt.js';
import type { Recall } from './recall/recall.js';
import { type Route, Router } from './router.js';
import type { AgentConfig } from './schema.js';
import { Senses } from './senses.js';
import { shownAnswer } from './shown-answer.js';
import { Team } from './team.js';
import { ToolLoop } from './tool-loop.js';
import type { TurnWork } from './turn-work.js';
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

/** All the agents of one config. */
export class Agents {
  readonly senses: Senses;
  private readonly agents: Map<string, Agent>;
  private readonly aides: Aide[];
  private readonly teams = new Map<string, { team: Team; router: Router }>();

  constructor(
    configs: Record<string, AgentConfig>,
    models: Models,
    timezone: string,
    private readonly gate: Gate,
    private readonly redact: Redact,
    private readonly features: LoadedFeatures,
    aides: Aide[],
    private readonly recall: Recall,
    personas: Map<string, PromptedPersona>,
  ) {
    this.aides = [
      ...aides,
      (request, context) => recall.aid(this.agents.get(request.agent) as Agent, request, context),
    ];
    this.senses = new Senses(models, redact);
    const now = zonedClock(timezone);
    this.agents = new Map(
      Object.entries(configs).map(([name, config]) => [
        name,
        compileAgent(name, config, models.chat, features.byAgent.get(name), now, personas.get(name)),
      ]),
    );
  }

  /** Trains every host's classifier, or takes them from `trained` agents with the same teams and examples. */
  async train(trained?: Agents): Promise<void> {
    for (const { name, config } of this.agents.values())
      if (config.subAgents.length > 0) await this.under(name).router.train(trained?.under(name).router);
  }

  has(name: string): boolean {
    return this.agents.has(name);
  }

  tagsOf(name: string): string[] | undefined {
    return this.agents.get(name)?.config.tags;
  }

  under(host: string): { team: Team; router: Router } {
    let entry = this.teams.get(host);
    if (!entry) {
      const team = new Team(this.agents.get(host) as Agent, this.agents);
      entry = { team, router: new Router(team) };
      this.teams.set(host, entry);
    }
    return entry;
  }

  /** Botkit's patterns and dialogs expect one message at a time. */
  takesBursts(host: string): boolean {
    return ![...this.under(host).team.members.values()].some(({ features }) => features);
  }

  /** Ends the speaker's Botkit dialogs in this conversation, or everyone's. False if there were none. */
  async endDialogs(speaker: Speaker, whose: 'own' | 'all'): Promise<boolean> {
    return this.features.byAgent.size > 0 && this.features.dialogs.end(speaker, whose);
  }

  async answer(question: Question, context: TurnContext): Promise<Answer> {
    const { team } = this.under(question.host);
    const route = await this.route(question, context);
    context.span.child('route', route.agent.name, { by: route.by, ...route.reason }).end();
    if (!route.agent.model && !route.agent.scripted && !workflowOf(route.agent, '', context))
      return this.answerWithoutModel(question, route, context);

    const { redact } = this;
    const { say } = question;
    const work = this.workOf(team, question.text, say);
    const whole = question.whole ?? { text: question.text };
    const input = redact(context.chat.group ? signed(context.caller.name, whole.text) : whole.text);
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
        floor: yields || this.letsGo(loop.agent, route) ? undefined : loop.agent.name,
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
        ? await fallBack(this.partsUnder(question.host), { ...question, routed: loop.agent, mayGuess, why }, context)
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

  /** Puts a workflow's question to an agent, as a host that delegates would. Gives Markdown. */
  async consult(
    {
      agent,
      text,
      history,
      key,
      say,
    }: { agent: string; text: string; history: ChatMessage[][]; key: string; say: Say },
    context: TurnContext,
  ): Promise<string> {
    if (!this.has(agent)) throw new Error(`the agent ${agent} is not configured`);
    const { team } = this.under(agent);
    const work = this.workOf(team, text, say);
    const past = history.map((messages) => ({ sender: '', agent: '', messages }));
    const loop = new ToolLoop(work, team.host, past, { role: 'user', text: this.redact(text) }, key);
    return shownAnswer(loop, await loop.run(context), say);
  }

  private partsUnder(host: string): FallbackParts {
    return { ...this.under(host), recall: this.recall, gate: this.gate };
  }

  private workOf(team: Team, words: string, say: Say): TurnWork {
    const { gate, aides, redact } = this;
    return { team, gate, aides, redact, say, words, hopsLeft: team.host.config.maxHops };
  }

  /** A workflow cannot hand back, so its agent keeps the floor only where the person has chosen it. */
  private letsGo(agent: Agent, route: Route): boolean {
    return (
      agent.config.mode === 'workflow' && !(agent === route.agent && (route.by === 'command' || route.by === 'floor'))
    );
  }

  private async route({ host, chosen, floor, text }: Question, context: TurnContext): Promise<Route> {
    const { team, router } = this.under(host);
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

  private async answerWithoutModel(question: Question, route: Route, context: TurnContext): Promise<Answer> {
    const { say } = question;
    const { agent, text } = await fallBack(
      this.partsUnder(question.host),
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
}
