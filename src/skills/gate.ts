import { type ApprovalOutcome, type ApprovalRequest, TurnSuspended } from '../core/approval.js';
import type { Actor } from '../core/audit.js';
import type { ToolSpec } from '../core/chat.js';
import { describeError } from '../core/errors.js';
import type { TurnContext } from '../core/turn-context.js';
import { clip } from '../core/values.js';
import type { Redact } from '../text/redactor.js';
import { auditCall, callId, DIED, FILE_MARK, RUN_MARK, type RunMark, WRITE_MARK } from './call-record.js';
import { type Arguments, type Asker, argumentsFor, digestOf, whyNot } from './call-rules.js';
import { type Catalog, type Entry, entryOf } from './catalog.js';
import { type Rehearsal, rehearsedResult, SANDBOX_APPROVER } from './rehearsal.js';
import { attach, MAX_SHOWN_CHARS, present, type SkillResult } from './result.js';
import type { Effect } from './schema.js';
import { SkillFailure, type SkillOutput, type Tool } from './skill.js';

/** For what workflows get back, which no model reads. */
const MAX_WHOLE_CHARS = 1_000_000;
const UNCUT = { maxResultChars: Number.POSITIVE_INFINITY };

interface SkillCall {
  tool: string;
  args: Arguments;
  /** Names this call in the journal. Calling again with it gives the recorded result and runs nothing. */
  key: string;
  /** The skills that whoever makes the call has been given. */
  among: string[];
  /** The result is for a program, which a cut one would mislead. */
  whole?: boolean;
  /** A result may hold a login's token, so it is kept out of the audit log and the trace. */
  unlogged?: boolean;
}

/** Work that a workflow's node does by itself, under the rules of a skill. */
export interface OwnCall extends Pick<SkillCall, 'tool' | 'args' | 'key'>, Pick<Tool, 'rehearse'> {
  effect: Effect;
  roles: string[] | undefined;
  run(signal: AbortSignal | undefined): Promise<string>;
}

export interface WorkflowCall {
  key: string;
  /** Absent where the run has begun. */
  start?: { workflow: string; inputs: Arguments };
}

/** A result, with what the audit log adds to it. */
interface Outcome extends SkillResult {
  args?: Arguments;
  approvedBy?: Actor;
  canned?: true;
}

/** The one way to run a skill: it checks roles, arguments and approval, and runs a write at most once per call. */
export class Gate {
  constructor(
    private readonly catalog: Catalog,
    private readonly redact: Redact,
    private readonly runWorkflow: (call: WorkflowCall, context: TurnContext) => Promise<SkillResult>,
    /** With it, no write runs. */
    private readonly rehearsal?: Rehearsal,
  ) {}

  get asksApproval(): boolean {
    return this.catalog.asksApproval;
  }

  get rehearses(): boolean {
    return this.rehearsal !== undefined;
  }

  /** The tools of the named skills that this caller may use here. */
  offer(skills: string[], asker: Asker): ToolSpec[] {
    return this.catalog.of(skills).flatMap((entry) => (whyNot(entry, asker) ? [] : entry.spec));
  }

  /** Undefined if there is no such tool just now. */
  describe(tool: string): ToolSpec | undefined {
    return this.catalog.get(tool)?.spec;
  }

  /** Rejects with `TurnSuspended` while the call awaits approval. */
  call(call: SkillCall, context: TurnContext): Promise<SkillResult> {
    return this.pass(
      call,
      context,
      () => this.catalog.get(call.tool) ?? this.catalog.standInFor(call.tool, call.among),
    );
  }

  callOwn({ effect, roles, run, rehearse, ...call }: OwnCall, context: TurnContext): Promise<SkillResult> {
    const open = { jsonSchema: {}, bound: [], parse: (args: Arguments) => args };
    const tool: Tool = {
      description: '',
      effect,
      rehearse,
      arguments: () => open,
      run: (_args, { signal }) => run(signal),
    };
    const skill = {
      name: call.tool,
      config: { roles, maxResultChars: MAX_WHOLE_CHARS },
      toolset: { tools: () => [tool] },
    };
    return this.pass({ ...call, among: [call.tool], whole: true, unlogged: true }, context, () => entryOf(skill, tool));
  }

  /** Rejects with `TurnSuspended` until there is an outcome. */
  async seekApproval(request: ApprovalRequest, context: TurnContext): Promise<ApprovalOutcome> {
    if (!this.rehearsal) return context.seekApproval(request);
    this.rehearsal.asked(request);
    return { approvedBy: SANDBOX_APPROVER };
  }

  private async pass(call: SkillCall, context: TurnContext, find: () => Entry | undefined): Promise<SkillResult> {
    const recorded = context.journal.get<SkillResult>(call.key);
    if (recorded) return recorded;
    const span = context.span.child('skill', call.tool, { args: call.args });
    try {
      const { args = call.args, approvedBy, canned, ...result } = await this.attempt(call, { ...context, span }, find);
      const { status, text } = result;
      const detail = call.unlogged && status === 'ok' ? undefined : call.whole ? clip(text, MAX_SHOWN_CHARS) : text;
      await auditCall(status, call, context, { args, approvedBy, detail });
      await context.journal.record(call.key, result);
      span.end({ status, canned, [status === 'ok' ? 'result' : 'error']: detail });
      return result;
    } catch (error) {
      span.end(error instanceof TurnSuspended ? { status: 'waiting' } : { error: describeError(error) });
      throw error;
    }
  }

  private async attempt(call: SkillCall, context: TurnContext, find: () => Entry | undefined): Promise<Outcome> {
    const refuse = (text: string): Outcome => ({ status: 'refused', text });
    // The journal outranks the config, which may have changed since the call was made.
    if (context.journal.get(call.key + WRITE_MARK)) return { status: 'unknown', text: DIED };
    const begun = context.journal.get<RunMark>(call.key + RUN_MARK);
    if (begun) return { ...(await this.conduct({ key: call.key }, context)), args: begun.inputs };
    const entry = find();
    if (!entry || !call.among.includes(entry.skill.name)) return refuse(`you have no tool named ${call.tool}.`);
    const forbidden = whyNot(entry, context);
    if (forbidden) return refuse(forbidden);
    if (entry.writes && context.late)
      return refuse('this message arrived long after it was sent. Ask the person to send it again if it still stands');
    const args = argumentsFor(entry, call, context);
    if (typeof args === 'string') return refuse(args);

    context.signal.throwIfAborted();
    const { approval: rule, tool } = entry;
    const approval =
      rule &&
      (await this.seekApproval(
        {
          call: callId(call, context),
          tool: call.tool,
          args,
          definition: digestOf(entry),
          rule,
          mayRepeat: call.whole,
        },
        context,
      ));
    if (approval && 'refusal' in approval) return { ...refuse(approval.refusal), args };
    const known = { args, approvedBy: approval?.approvedBy };
    const canned = this.rehearsal && rehearsedResult(this.rehearsal, entry, args);
    if (canned !== undefined)
      return { status: 'ok', text: present(this.redact, canned, call.whole ? UNCUT : entry), canned: true, ...known };
    if ('workflow' in tool)
      return this.conduct({ key: call.key, start: { workflow: tool.workflow, inputs: args } }, context);
    if (entry.writes) {
      await auditCall('started', call, context, known);
      await context.journal.recordWrite(call.key + WRITE_MARK, call.tool);
    }
    try {
      return { ...(await this.run({ ...entry, tool }, args, call, context)), ...known };
    } catch (error) {
      if (!entry.writes) await auditCall('failed', call, context, { ...known, detail: describeError(error) });
      throw error;
    }
  }

  private async conduct(call: WorkflowCall, context: TurnContext): Promise<SkillResult> {
    const result = await this.runWorkflow(call, context);
    return { ...result, text: present(this.redact, result.text, { maxResultChars: MAX_SHOWN_CHARS }) };
  }

  private async run(
    entry: Entry & { tool: Tool },
    args: Arguments,
    call: SkillCall,
    context: TurnContext,
  ): Promise<SkillResult> {
    const { caller, chat } = context;
    const { skill, tool, writes } = entry;
    const signal = writes ? undefined : context.signal;
    const ended = context.onSkill?.(call.tool);
    let output: SkillOutput;
    try {
      const work = async (): Promise<SkillOutput> =>
        tool.run(args, { id: callId(call, context), turn: context.id, caller, chat, signal });
      output = await (skill.using?.(work) ?? work());
    } catch (error) {
      signal?.throwIfAborted();
      const status = writes && !(error instanceof SkillFailure) ? 'unknown' : 'failed';
      return { status, text: present(this.redact, describeError(error), entry) };
    } finally {
      ended?.();
    }
    const { text = '', files } = typeof output === 'string' ? { text: output, files: [] } : output;
    // A write has happened all the same, and must not look as if it could be tried again.
    if (call.whole && text.length > MAX_WHOLE_CHARS)
      return { status: writes ? 'unknown' : 'failed', text: `its result is over ${MAX_WHOLE_CHARS} characters` };
    const lines = [present(this.redact, text, call.whole ? UNCUT : entry)];
    for (const [index, file] of files.entries())
      lines.push(await attach(this.redact, file, call.key + FILE_MARK + (index || ''), context.journal));
    return { status: 'ok', text: lines.filter(Boolean).join('\n') || 'It ran, and gave no output.' };
  }
}
