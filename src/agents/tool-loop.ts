import type { Grounding, Source } from '../core/aid.js';
import { TurnSuspended } from '../core/approval.js';
import type { ChatMessage, UserMessage } from '../core/chat.js';
import { describeError } from '../core/errors.js';
import { TimeoutError } from '../core/time.js';
import type { TurnContext } from '../core/turn-context.js';
import { clip } from '../core/values.js';
import type { ModelAnswer } from '../models/chat-model.js';
import { ModelError } from '../models/model-error.js';
import { MAX_TOOLS, tooManyTools } from '../skills/fit.js';
import { readable } from '../text/as-text.js';
import type { Agent } from './agent.js';
import { Aids } from './aids.js';
import type { FeatureReply, Features } from './botkit/features.js';
import { AgentFailure, asAgentFailure } from './failure.js';
import { assemblePrompt, type PastExchange } from './prompt.js';
import { type TeamTool, teamTools } from './team-tools.js';
import { type CallParts, runCalls } from './tool-calls.js';
import type { TurnWork } from './turn-work.js';
import { answerByWorkflow, workflowOf } from './workflow-mode.js';

const NOT_KEPT = '[This result is not kept. Call the tool again if you need it.]';

interface Step extends ModelAnswer {
  agent: string;
}

/**
 * Answers one message: model, tools, model again, following transfers. Every model response is journalled before
 * its tools run, so a second run after a crash takes the same path and asks only for what is new.
 */
export class ToolLoop {
  /** The message, then every call with its result. Transfers are left out, so each agent sees a plain conversation. */
  readonly messages: ChatMessage[];
  /** Sub-agents that were asked and gave no answer, with the cause. */
  readonly failedSubAgents = new Map<string, string>();
  /** Set where a Botkit agent gave the answer. */
  featureReply: FeatureReply | undefined;
  /** How the answer is shown and what it rests on, where knowledge had a part in it. */
  grounding: Grounding | undefined;
  /** What the answers of sub-agents that were asked rest on. */
  readonly borrowedSources: Source[] = [];
  /** No tool has run but those that look something up, so another kind of answer would hide nothing. */
  untouched = true;
  private readonly fleeting = new Set<ChatMessage>();
  private readonly declined = new Set<Agent>();
  private aids = new Aids([]);
  private steps = 0;
  private handover: string | undefined;
  private readonly top: Agent | undefined;

  constructor(
    private readonly work: TurnWork,
    /** The agent at work, and in the end the one that answered. */
    public agent: Agent,
    private readonly history: PastExchange[],
    private readonly input: UserMessage,
    /** For a run that answers a host's question, the journal key of that question. */
    private readonly askedAt: string = '',
  ) {
    this.messages = [input];
    this.top = askedAt ? agent : undefined;
  }

  async run(context: TurnContext): Promise<ModelAnswer> {
    for (;;) {
      const { name, config } = this.agent;
      const span = context.span.child('agent', name, this.agent.promptUsed?.(context.caller));
      const limit = new AbortController();
      const timer = setTimeout(() => limit.abort(new TimeoutError(config.timeout)), config.timeout);
      const stop = (): void => limit.abort(context.signal.reason);
      context.signal.addEventListener('abort', stop);
      try {
        context.signal.throwIfAborted();
        const answer = await this.runAgent({ ...context, span, signal: limit.signal, agent: name });
        span.end(answer ? this.basis() : { transferredTo: this.agent.name });
        if (answer) return answer;
      } catch (error) {
        span.end(error instanceof TurnSuspended ? { status: 'waiting' } : { error: describeError(error) });
        throw context.signal.aborted && !(error instanceof AgentFailure) ? error : asAgentFailure(error, name);
      } finally {
        clearTimeout(timer);
        context.signal.removeEventListener('abort', stop);
        for (const [index, message] of this.messages.entries())
          if (this.fleeting.has(message)) this.messages[index] = { ...message, text: NOT_KEPT };
      }
    }
  }

  /** What the trace says that the answer rests on. */
  private basis(): Record<string, unknown> {
    const sources = [...(this.grounding?.sources ?? []), ...this.borrowedSources];
    return {
      sources: sources.length > 0 ? sources.map(({ source, place }) => ({ source, place })) : undefined,
      gap: this.grounding?.gap,
    };
  }

  /** Undefined once the agent has passed the conversation on. */
  private async runAgent(context: TurnContext): Promise<ModelAnswer | undefined> {
    const { agent } = this;
    if (workflowOf(agent, this.askedAt, context)) return this.runWorkflow(context);
    if (agent.features) return this.runFeatures(agent.features, context);
    const { askedAt, history, input, work } = this;
    const words = work.redact(askedAt ? input.text : work.words);
    this.aids = await Aids.gather(work.aides, { agent: agent.name, words, history }, context);
    for (let own = 1; this.agent === agent; own++) {
      const key = `${this.askedAt}/${this.steps++}`;
      let step = context.journal.get<Step>(key);
      if (!step) {
        const prepared = own === 1 ? this.preparedAnswer() : undefined;
        if (prepared) return prepared;
        step = { ...(await this.askModel(context)), agent: agent.name };
        if (!step.message.calls) return this.grounded(step);
        const onlyTransfers =
          this.work.hopsLeft > 0 && step.message.calls.every(({ name }) => this.toolNamed(name)?.kind === 'transfer');
        if (own >= agent.config.maxSteps && !onlyTransfers) {
          throw new AgentFailure('steps', agent.name, `${agent.name} reached its maxSteps of ${own}`);
        }
        await context.journal.record(key, step);
      }
      // A reload can change the route of a turn that is being resumed.
      this.agent = this.work.team.members.get(step.agent) ?? agent;
      await this.takeStep(step, key, context);
    }
    return undefined;
  }

  private async runWorkflow(context: TurnContext): Promise<ModelAnswer> {
    const { agent, work, askedAt, input } = this;
    this.untouched = false;
    const text = askedAt ? input.text : work.words || input.text;
    this.grounding = await answerByWorkflow(agent, work.gate, text, askedAt, context);
    return { message: { role: 'assistant', text: this.grounding.plain }, cut: false };
  }

  /** What no handler hears goes to the agent's host, once. */
  private async runFeatures(features: Features, context: TurnContext): Promise<ModelAnswer | undefined> {
    const { agent, work, askedAt } = this;
    const reply = await features.answer(askedAt ? this.input.text : work.words, askedAt, context);
    const host = agent === this.top ? undefined : work.team.hostOf(agent);
    if (reply.heard || !host?.model || this.declined.has(agent)) {
      this.featureReply = reply;
      const text = reply.heard ? reply.text : work.say('features.unheard');
      return { message: { role: 'assistant', text }, cut: false };
    }
    this.declined.add(agent);
    this.handover = `Agent ${agent.name} did not understand this message. Do not pass it back.`;
    this.agent = host;
    return undefined;
  }

  private preparedAnswer(): ModelAnswer | undefined {
    const marked = this.aids.answer;
    if (!marked || !this.untouched) return undefined;
    this.grounding = { marked, plain: readable(marked), sources: [] };
    return { message: { role: 'assistant', text: this.grounding.plain }, cut: false };
  }

  private grounded({ message, cut }: ModelAnswer): ModelAnswer {
    this.grounding = this.aids.grounder(this.messages)?.(message.text);
    // An answer that a skill or a sub-agent gave was not expected of the knowledge.
    if (this.grounding && !this.untouched) this.grounding.gap = undefined;
    return { message: { ...message, text: this.grounding?.plain ?? message.text }, cut };
  }

  private toolNamed(name: string): TeamTool | undefined {
    return teamTools(this.work.team, this.agent, this.top).find((tool) => tool.name === name);
  }

  private askModel(context: TurnContext): Promise<ModelAnswer> {
    const { agent, history, messages: current, handover, aids, work } = this;
    const { caller, chat, signal, span, readFile } = context;
    const onDraft = aids.previewer(current, context);
    if (!agent.model) throw new ModelError('no model is configured');
    // Out of hops, the agent has to answer by itself.
    const others = work.hopsLeft > 0 ? teamTools(work.team, agent, this.top) : [];
    const prompt = assemblePrompt(
      { agent, teamTools: others, caller, chat, history, current, handover, aids: aids.all },
      work.redact,
    );
    const own = this.aids.tools(context).map(({ spec }) => spec);
    const offered = work.gate.offer(agent.skills, context);
    const tools = [...offered, ...own, ...others.map(toolSpecOf)];
    if (tools.length > MAX_TOOLS && offered.length > agent.skills.length)
      throw new ModelError(`agent ${agent.name} ${tooManyTools(tools.length)}`);
    return agent.model({ ...prompt, tools, signal, span, readFile, onDraft, meter: context.meter(agent.name) });
  }

  /** Adds a response's calls and their results to the conversation, and follows its transfer. */
  private async takeStep({ message }: Step, key: string, context: TurnContext): Promise<void> {
    const { work, agent, aids, input, failedSubAgents, borrowedSources } = this;
    const parts: CallParts = {
      work,
      agent,
      aids,
      failedSubAgents,
      borrowedSources,
      toolNamed: (name) => this.toolNamed(name),
      subRun: (target, askedAt, text = input.text) => new ToolLoop(work, target, [], { ...input, text }, askedAt),
    };
    const { calls, results, errors, transfer } = await runCalls(parts, message.calls ?? [], key, context);
    for (const [index, { name }] of calls.entries()) {
      if (aids.tools(context).some(({ spec, fleeting }) => fleeting && spec.name === name))
        this.fleeting.add(results[index] as ChatMessage);
      else this.untouched = false;
    }
    if (calls.length > 0) this.messages.push({ ...message, calls }, ...results);
    if (errors.length > 0) throw weightiest(errors);

    if (!transfer?.tool) return;
    const { reason } = transfer.call.args;
    const note = typeof reason === 'string' ? ` Its note: ${JSON.stringify(clip(reason, 300))}.` : '';
    this.handover = `Agent ${agent.name} has just passed this message to you.${note} Do not pass it back.`;
    this.agent = transfer.tool.target;
  }
}

/** A turn that has failed must end, rather than wait for an approval. */
function weightiest(errors: unknown[]): unknown {
  const failures = errors.filter((error) => !(error instanceof TurnSuspended));
  return failures.find((error) => error instanceof AgentFailure) ?? failures[0] ?? errors[0];
}

function toolSpecOf({ name, description, parameters }: TeamTool): Omit<TeamTool, 'kind' | 'target'> {
  return { name, description, parameters };
}
