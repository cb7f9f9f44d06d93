import { escapeRegExp } from '../core/values.js';
import type { Agent } from './agent.js';
import { ExampleIndex } from './examples.js';
import type { Team } from './team.js';

export interface Route {
  agent: Agent;
  by: 'command' | 'rule' | 'floor' | 'examples' | 'host';
}

/** Bounds what a slow pattern can cost. */
const MAX_ROUTED_CHARS = 2000;
/** With a model to ask, only a message that all but repeats an example skips it. */
const SURE_SCORE = 0.9;
const BEST_GUESS_SCORE = 0.25;

/** The routing steps that need no model. */
export class Router {
  private readonly rules: { tests: RegExp[]; agent: Agent }[];
  private readonly examples: ExampleIndex<Agent>;

  constructor(private readonly team: Team) {
    const members = [...team.members.values()];
    this.rules = members.flatMap(({ config }) =>
      config.rules.map(({ keywords, pattern, to }) => ({
        tests: [keywords && keywordPattern(keywords), pattern].flatMap((source) =>
          source ? new RegExp(source, 'i') : [],
        ),
        agent: team.members.get(to) as Agent,
      })),
    );
    this.examples = new ExampleIndex(
      members.flatMap((owner) => owner.config.examples.map((text) => ({ owner, text }))),
    );
  }

  /** `floor` names the agent that answered this person last and kept the conversation. */
  route(message: string, floor?: string): Route {
    const { team } = this;
    const text = message.slice(0, MAX_ROUTED_CHARS);
    const rule = this.rules.find(({ tests }) => tests.some((test) => test.test(text)));
    if (rule) return { agent: rule.agent, by: 'rule' };
    const holder = team.members.get(floor ?? '');
    if (holder && holder !== team.host) return { agent: holder, by: 'floor' };
    const agent = this.examples.closest(text, SURE_SCORE);
    // A delegating host is there to combine answers, so an example does not bypass it.
    return agent && team.keepsFloor(agent) ? { agent, by: 'examples' } : { agent: team.host, by: 'host' };
  }

  /** For when no model can be asked. */
  bestGuess(message: string): Agent | undefined {
    return this.examples.closest(message.slice(0, MAX_ROUTED_CHARS), BEST_GUESS_SCORE);
  }
}

/** Latin keywords match whole words. Chinese has no word boundaries, so it matches anywhere. */
function keywordPattern(keywords: string[]): string {
  const edge = (character: string | undefined): string => (/\w/.test(character ?? '') ? '\\b' : '');
  return keywords.map((word) => edge(word[0]) + escapeRegExp(word) + edge(word.at(-1))).join('|');
}
