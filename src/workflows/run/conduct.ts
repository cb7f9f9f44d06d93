import { setMaxListeners } from 'node:events';
import { TurnSuspended } from '../../core/approval.js';
import { HOUR } from '../../core/time.js';
import type { TurnContext } from '../../core/turn-context.js';
import type { WorkflowHost } from '../../core/workflow-host.js';
import { RUN_MARK, type RunMark, unfinishedWrites } from '../../skills/call-record.js';
import type { WorkflowCall } from '../../skills/gate.js';
import type { SkillResult } from '../../skills/result.js';
import { messagesIn } from '../../text/messages.js';
import type { Definition, Definitions } from '../definitions.js';
import { failure, NodeFailure } from '../failure.js';
import type { Values } from '../fields.js';
import type { WorkflowConfig } from '../node.js';
import type { WorkflowServices } from '../services.js';
import { END, type End, type Run, runIdOf, START, type Start, type Stored, UNENDED } from '../stored.js';
import { Execution } from './execution.js';
import { failedResult, succeededResult } from './results.js';
import { Overtaken, StepJournal } from './step-journal.js';

/** Workflows that reach one another through agents and models, which no check can follow. */
const MAX_DEPTH = 5;
const MAX_MARKED_CHARS = 8000;

interface Engine {
  definitions: Definitions;
  stored: Stored;
  services: WorkflowServices;
  retentionMs: number;
}

/** Starts or resumes the run of one call, and takes it to its end. Rejects with `TurnSuspended` while it waits. */
export async function conduct(engine: Engine, call: WorkflowCall, context: TurnContext): Promise<SkillResult> {
  const host = context.workflowHost?.();
  if (!host) return { status: 'refused', text: 'a workflow cannot run here' };
  if ((context.depth ?? 0) >= MAX_DEPTH)
    return { status: 'refused', text: `workflows are nested over ${MAX_DEPTH} deep` };
  for (;;) {
    try {
      return await new Conductor(engine, call, context, host).run();
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
      await host.confirm();
    }
  }
}

class Conductor {
  private readonly id: string;
  private readonly journal: StepJournal;
  private readonly controller = new AbortController();
  private readonly resumed: boolean;
  private execution: Execution | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly call: WorkflowCall,
    private readonly context: TurnContext,
    private readonly host: WorkflowHost,
  ) {
    this.id = runIdOf(context.id, call.key);
    this.resumed = context.journal.get(call.key + RUN_MARK) !== undefined;
    const onOvertaken = (error: Overtaken): void => this.controller.abort(error);
    this.journal = new StepJournal({
      run: this.id,
      stored: engine.stored,
      mask: engine.definitions.mask,
      host,
      outer: context.journal,
      onOvertaken,
    });
    setMaxListeners(0, this.controller.signal);
  }

  async run(): Promise<SkillResult> {
    const { id, context, controller, journal, host } = this;
    const { redact } = this.engine.services;
    const stop = (): void => controller.abort(context.signal.reason);
    context.signal.addEventListener('abort', stop);
    try {
      context.signal.throwIfAborted();
      const end = await this.toEnd();
      await this.finish({ status: 'succeeded' });
      return succeededResult(end, journal, messagesIn(host.locale), redact);
    } catch (error) {
      const { reason } = controller.signal;
      if (reason !== undefined && !(reason instanceof NodeFailure)) throw reason;
      if (error instanceof TurnSuspended) {
        await host.wakeAt(id, this.execution?.wakeAt);
        await this.update({ status: 'waiting' });
      }
      if (!(error instanceof NodeFailure)) throw error;
      const result = failedResult(error.fault, journal, redact);
      await this.finish({ status: 'failed', error: result.text });
      return result;
    } finally {
      context.signal.removeEventListener('abort', stop);
    }
  }

  private async toEnd(): Promise<End> {
    const { id, journal, host, controller, context } = this;
    const { services } = this.engine;
    await journal.load();
    const ended = journal.get<End>(`${id}/${END}`);
    if (ended) return ended;
    const { start, workflows } = await this.begin();
    const { timeout, maxSteps } = workflows[start.workflow] as WorkflowConfig;
    const deadline = start.startedAt + timeout;
    const { signal } = controller;
    const span = context.span.child('workflow', start.workflow, { run: id, definition: start.definition });
    // Only a takeover node hands over, and an agent's host does not speak to the person.
    const inner = { ...context, journal, signal, span, tools: undefined, depth: (context.depth ?? 0) + 1 };
    const parts = { id, context: inner, host, services, journal, workflows, memory: start.memory };
    this.execution = new Execution({ ...parts, say: messagesIn(host.locale) }, { maxSteps, deadline });
    const timer = setTimeout(
      () => controller.abort(failure('limit', 'the run reached its `timeout`')),
      deadline - Date.now(),
    );
    try {
      const around = { path: '', signal, span, doomed: () => journal.earlier.hasFailed(id), changed: () => undefined };
      await journal.record(`${id}/${END}`, await this.execution.runWorkflow(start.workflow, start.inputs, around));
      return journal.get(`${id}/${END}`) as End;
    } finally {
      clearTimeout(timer);
      span.end();
    }
  }

  /** The turn's mark comes last: with it there, a run that has no start has expired, and must not begin again. */
  private async begin(): Promise<{ start: Start; workflows: Definition['workflows'] }> {
    const { id, journal, host, context, call } = this;
    const { definitions, stored, retentionMs } = this.engine;
    const recorded = journal.get<Start>(`${id}/${START}`);
    const fresh = this.resumed ? undefined : call.start;
    const workflow = recorded?.workflow ?? fresh?.workflow;
    if (workflow === undefined) throw failure('limit', 'the run has expired');
    const digest = recorded?.definition ?? (await host.persist(() => definitions.store(workflow)));
    const { workflows } = await definitions.load(workflow, digest, (read) => host.persist(read));

    const startedAt = recorded?.startedAt ?? Date.now();
    const expiresAt = startedAt + Math.max(retentionMs, (workflows[workflow] as WorkflowConfig).timeout + HOUR);
    journal.expiresAt = expiresAt;
    if (this.resumed) await this.update({ status: 'running' });
    else {
      const run: Run = {
        id,
        workflow,
        turn: context.id,
        identity: context.caller.identity,
        status: 'running',
        startedAt,
        expiresAt,
      };
      await host.persist(() => stored.runs.insert(run));
      const start = {
        workflow,
        definition: digest,
        inputs: fresh?.inputs,
        memory: await this.recall(workflows),
        startedAt,
      };
      if (!recorded) await journal.record(`${id}/${START}`, start);
      const inputs = JSON.stringify(fresh?.inputs).length > MAX_MARKED_CHARS ? undefined : fresh?.inputs;
      await context.journal.record(call.key + RUN_MARK, { workflow, inputs } satisfies RunMark);
    }
    return { start: journal.get(`${id}/${START}`) as Start, workflows };
  }

  private async recall(workflows: Definition['workflows']): Promise<Record<string, Values>> {
    const entries = new Set(Object.values(workflows).flatMap(({ memory }) => memory ?? []));
    return Object.fromEntries(
      await Promise.all([...entries].map(async (name) => [name, await this.host.readVariables(name)])),
    );
  }

  private async finish(ending: Pick<Run, 'status' | 'error'>): Promise<void> {
    const { id, host, context, journal } = this;
    if (this.resumed) {
      const entries = [...journal.entries].map(([key, { write }]) => ({ key, write }));
      for (const event of unfinishedWrites(context.id, entries, context.caller)) await context.audit(event);
      await host.wakeAt(id, undefined);
    }
    if (this.resumed || ending.status === 'failed') await host.withdraw(`${id}/`);
    await this.update({ ...ending, endedAt: Date.now() });
  }

  private async update(set: Partial<Run>): Promise<void> {
    await this.host.persist(() => this.engine.stored.runs.update({ id: this.id, status: { in: UNENDED } }, { set }));
  }
}
