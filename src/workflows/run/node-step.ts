import { TurnSuspended } from '../../core/approval.js';
import type { TurnContext } from '../../core/turn-context.js';
import type { Meter } from '../../core/usage.js';
import { isRecord } from '../../core/values.js';
import type { WorkflowHost } from '../../core/workflow-host.js';
import type { SkillResult } from '../../skills/result.js';
import type { Say } from '../../text/messages.js';
import { failure } from '../failure.js';
import type { Values } from '../fields.js';
import type { Nodes, Step, WorkflowConfig } from '../node.js';
import type { WorkflowServices } from '../services.js';
import type { Changes, End, NodeRecord } from '../stored.js';
import { Renderer } from '../templates.js';
import type { Frame, RunState } from './frame.js';
import { type PackedChanges, pack, unpack } from './growth.js';

type Noted = Pick<NodeRecord, 'input' | 'changes' | 'markdown'>;

/** What a node is given while it runs, and what it notes for its record. */
export class NodeStep extends Renderer implements Step {
  readonly title: string;
  readonly key: string;
  readonly workflow: WorkflowConfig;
  readonly host: WorkflowHost;
  readonly services: WorkflowServices;
  readonly say: Say;
  attempt = 1;
  context: TurnContext;
  private readonly noted: Noted = {};
  private readonly varsAtStart: Values;
  private failing: boolean;

  constructor(
    private readonly run: RunState,
    private readonly frame: Frame,
    private readonly name: string,
  ) {
    super(frame.scope, run.journal.markdown);
    this.title = `${frame.name}.${name}`;
    this.key = `${run.id}/${frame.path}${name}`;
    this.workflow = frame.workflow;
    this.host = run.host;
    this.services = run.services;
    this.say = run.say;
    this.context = { ...run.context, signal: frame.signal, span: frame.span };
    this.varsAtStart = { ...(frame.scope.vars as Values) };
    this.failing = run.journal.earlier.hasFailed(this.key);
  }

  /** For its record. */
  notes(): Noted {
    const { input, changes, markdown } = this.noted;
    const packed = changes && pack(changes, this.varsAtStart);
    const showsVars = packed?.added && isRecord(input) && input.vars;
    return {
      input: showsVars ? { ...input, vars: packed.vars, added: packed.added } : input,
      changes: packed,
      markdown,
    };
  }

  meter(): Meter {
    return this.context.meter(this.context.agent ?? `workflow:${this.frame.name}`);
  }

  given<T>(input: T): T {
    this.noted.input = input;
    return input;
  }

  async once<T>(name: string, work: () => T | Promise<T>): Promise<T> {
    const { journal } = this.run;
    const key = `${this.key}:${name}`;
    if (!journal.get(key)) await journal.record(key, { value: await work() });
    return (journal.get(key) as { value: T }).value;
  }

  async call({ name, tool }: { name: string; tool: string }, given: Values, part = 'call'): Promise<string> {
    const { journal } = this.run;
    const key = `${this.key}#${this.attempt}:${part}`;
    const awaited = journal.get<Values>(`${key}:awaited`);
    const args = awaited ?? given;
    try {
      return resultOf(
        await this.services.gate.call({ tool, args, key, among: [name], whole: true }, this.context),
        tool,
      );
    } catch (error) {
      // An approval is for these arguments, whatever the templates give by then.
      if (error instanceof TurnSuspended && !awaited) await journal.record(`${key}:awaited`, args);
      throw error;
    }
  }

  async callOwn({ roles = this.workflow.roles, ...call }: Parameters<Step['callOwn']>[0]): Promise<string> {
    const own = { ...call, roles, tool: this.title, key: `${this.key}#${this.attempt}:call` };
    return resultOf(await this.services.gate.callOwn(own, this.context), this.title);
  }

  pause(until: number): Promise<void> {
    return this.run.pause(until, this.context.signal, this.frame.doomed);
  }

  suspend(until: number): never {
    return this.run.suspend(until);
  }

  assign({ vars, memory }: { vars?: Values; memory?: Values }): void {
    const changes = { vars, memory: memory && { [this.workflow.memory as string]: memory } };
    this.apply(JSON.parse(JSON.stringify(pack(changes, this.scope.vars as Values))));
  }

  /** Also for the changes of a node that had ended before the run was resumed. */
  apply(packed: PackedChanges): void {
    const changes = unpack(packed, this.scope.vars as Values);
    Object.assign(this.scope.vars as Values, changes.vars);
    for (const [entry, values] of Object.entries(changes.memory ?? {}))
      Object.assign(this.run.memory[entry] ?? {}, values);
    this.note(changes);
  }

  isMarkdown(source?: string): void {
    this.noted.markdown = source ?? true;
  }

  noteFailure(error: unknown): void {
    if (!(error instanceof TurnSuspended)) this.failing = true;
  }

  async round(nodes: Nodes, index: number, item: unknown): Promise<{ after: Renderer; broke: boolean }> {
    const { frame, name, run } = this;
    const scope = { ...frame.scope, item, index, [name]: { item, index } };
    const ran = await run.runNodes(nodes, { ...frame, ...this.inner(`[${index}].`), scope });
    return { after: new Renderer(scope, run.journal.markdown), broke: ran.has('break') };
  }

  runWorkflow(name: string, inputs: Values): Promise<End> {
    // Its `vars` are its own.
    return this.run.runWorkflow(name, inputs, { ...this.inner('.'), changed: ({ memory }) => this.note({ memory }) });
  }

  private inner(joint: string): Omit<Frame, 'name' | 'workflow' | 'scope'> {
    const { signal, span } = this.context;
    const doomed = (): boolean => this.failing || this.frame.doomed();
    return {
      path: this.frame.path + this.name + joint,
      signal,
      span,
      doomed,
      changed: (changes) => this.note(changes),
    };
  }

  private note(changes: Changes): void {
    const all = this.noted.changes ?? {};
    if (changes.vars) all.vars = { ...all.vars, ...changes.vars };
    for (const [entry, values] of Object.entries(changes.memory ?? {}))
      all.memory = { ...all.memory, [entry]: { ...all.memory?.[entry], ...values } };
    this.noted.changes = all;
    this.frame.changed(changes);
  }
}

function resultOf({ status, text }: SkillResult, tool: string): string {
  if (status === 'ok') return text;
  throw failure(status, status === 'unknown' ? `the outcome of ${tool} is unknown: ${text}` : text);
}
