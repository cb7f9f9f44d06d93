import type { Aide } from '../core/aid.js';
import type { ChatMessage } from '../core/chat.js';
import type { TurnContext } from '../core/turn-context.js';
import type { Models } from '../models/models.js';
import type { Gate } from '../skills/gate.js';
import type { Say } from '../text/messages.js';
import type { Redact } from '../text/redactor.js';
import { type Agent, compileAgent } from './agent.js';
import { zonedClock } from './agent-scope.js';
import type { LoadedFeatures } from './botkit/library.js';
import type { Speaker } from './botkit/state.js';
import type { FallbackParts } from './fallback.js';
import type { PromptedPersona } from './persona.js';
import type { Recall } from './recall/recall.js';
import { Router } from './router.js';
import type { AgentConfig } from './schema.js';
import { Senses } from './senses.js';
import { shownAnswer } from './shown-answer.js';
import { Team } from './team.js';
import { ToolLoop } from './tool-loop.js';
import type { TurnWork } from './turn-work.js';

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

  partsUnder(host: string): FallbackParts {
    return { ...this.under(host), recall: this.recall, gate: this.gate };
  }

  workOf(team: Team, words: string, say: Say): TurnWork {
    const { gate, aides, redact } = this;
    return { team, gate, aides, redact, say, words, hopsLeft: team.host.config.maxHops };
  }
}
