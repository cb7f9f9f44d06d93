import type { Agent } from './agent.js';

/** A host and every agent below it. */
export class Team {
  readonly members = new Map<string, Agent>();
  private readonly hosts = new Map<Agent, Agent>();

  constructor(
    readonly host: Agent,
    agents: Map<string, Agent>,
  ) {
    this.members.set(host.name, host);
    for (const member of this.members.values()) {
      for (const name of member.config.subAgents) {
        const agent = agents.get(name);
        if (!agent || this.members.has(name)) continue;
        this.members.set(name, agent);
        this.hosts.set(agent, member);
      }
    }
  }

  subAgentsOf(agent: Agent): Agent[] {
    return agent.config.subAgents.flatMap((name) => this.members.get(name) ?? []);
  }

  /** Whom the agent hands back to. */
  hostOf(agent: Agent): Agent | undefined {
    return this.hosts.get(agent);
  }

  /** Whether routing to this agent gives it the following messages too. A delegating host keeps them. */
  keepsFloor(agent: Agent): boolean {
    const host = this.hostOf(agent);
    return !host || (host.config.dispatch !== 'delegate' && this.keepsFloor(host));
  }
}
