import type { Actor, AuditEvent } from '../core/audit.js';
import { CONCEALED } from '../core/values.js';
import { unfinishedWrites } from '../skills/call-record.js';
import type { Filter } from '../store/collection.js';
import type { Store } from '../store/store.js';
import type { Redact } from '../text/redactor.js';
import { parseMasked } from './secret-mask.js';
import {
  END,
  type End,
  jsonOf,
  type NodeRecord,
  type Run,
  readSteps,
  runSpec,
  START,
  type Start,
  type Stored,
  type StoredStep,
  stepSpec,
  stepsOf,
  UNENDED,
  WORKFLOW_BLOBS,
} from './stored.js';

/** A run as admins see it. */
interface RunView extends Pick<Run, 'id' | 'workflow' | 'turn' | 'status' | 'error'> {
  caller: string;
  startedAt: string;
  endedAt?: string;
}

export interface RunDetail extends RunView {
  input?: unknown;
  output?: unknown;
}

export interface NodeView
  extends Pick<NodeRecord, 'type' | 'status' | 'ms' | 'attempts' | 'input' | 'output' | 'branch'> {
  /** Such as `each[2].fetch`. */
  node: string;
  startedAt: string;
  error?: string;
}

/** The stored runs, across reloads. */
export class Runs {
  /** A turn may have a run to close or a question to answer. False spares every turn the look. */
  inUse = false;

  private constructor(
    readonly stored: Stored,
    private readonly redact: Redact,
  ) {}

  static async open(store: Store, redact: Redact): Promise<Runs> {
    const [runs, steps] = [await store.collection(runSpec), await store.collection(stepSpec)];
    const opened = new Runs({ runs, steps, blobs: store.blobs }, redact);
    opened.inUse = (await runs.find({ startedAt: { gt: 0 } }, { limit: 1, project: [] })).length > 0;
    return opened;
  }

  /** The latest first. */
  async list(filter: Pick<Filter<Run>, 'workflow' | 'status' | 'turn'>, limit: number, skip = 0): Promise<RunView[]> {
    const found = await this.stored.runs.find(
      { ...filter, startedAt: { gt: 0 } },
      { sort: { startedAt: 'desc' }, limit, skip },
    );
    return found.map(viewOf);
  }

  async get(id: string): Promise<RunDetail | undefined> {
    const { runs, steps } = this.stored;
    const [run, start, end] = await Promise.all([runs.get(id), steps.get(`${id}/${START}`), steps.get(`${id}/${END}`)]);
    if (!run) return undefined;
    return {
      ...viewOf(run),
      input: (await this.shown<Start>(start))?.inputs,
      output: (await this.shown<End>(end))?.outputs,
    };
  }

  /** The nodes that have ended, in the order in which they began. Skipped ones are not among them. */
  async nodes(id: string): Promise<NodeView[]> {
    const found: [string, NodeRecord][] = [];
    for (const step of await readSteps(this.stored, id)) {
      const record = step.node && (await this.shown<NodeRecord>(step));
      if (record) found.push([step.id.slice(id.length + 1), record]);
    }
    return found
      .sort(([, a], [, b]) => a.startedAt - b.startedAt)
      .map(([node, { type, status, startedAt, ms, attempts, input, output, branch, fault }]) => ({
        ...{ node, type, status, startedAt: new Date(startedAt).toISOString(), ms, attempts },
        ...{ input, output, branch, error: fault?.message },
      }));
  }

  /** Ends the runs that a finished turn has left. `tidy` gets each, with its writes that have no result. */
  async close(
    turn: string,
    ending: Pick<Run, 'status' | 'error'>,
    caller: Actor | undefined,
    tidy: (run: string, unfinished: AuditEvent[]) => Promise<void>,
  ): Promise<void> {
    const { runs } = this.stored;
    for (const { id } of await runs.find({ turn, status: { in: UNENDED } })) {
      const entries = (await readSteps(this.stored, id)).map(({ id: key, write }) => ({ key, write }));
      await tidy(id, unfinishedWrites(turn, entries, caller));
      const error = ending.error && this.redact(ending.error);
      await runs.update({ id, status: { in: UNENDED } }, { set: { ...ending, error, endedAt: Date.now() } });
    }
  }

  /** Gives how many there were. The run goes last, so that an erasure which was cut short still finds it. */
  async erase(filter: Filter<Run>): Promise<number> {
    const { runs, steps, blobs } = this.stored;
    const found = await runs.find(filter, { project: [] });
    for (const { id } of found) {
      await steps.delete({ id: stepsOf(id) });
      await blobs.deleteUnder(`${WORKFLOW_BLOBS}${id}/`);
      await runs.delete({ id });
    }
    return found.length;
  }

  private async shown<T>(step: StoredStep | undefined): Promise<T | undefined> {
    const json = step && (await jsonOf(this.stored, step));
    if (json === undefined) return undefined;
    const unmasked = JSON.stringify(parseMasked(json, () => CONCEALED));
    return JSON.parse(unmasked, (_, value) => (typeof value === 'string' ? this.redact(value) : value));
  }
}

function viewOf({ id, workflow, turn, identity, status, error, startedAt, endedAt }: Run): RunView {
  const ended = endedAt === undefined ? undefined : new Date(endedAt).toISOString();
  return {
    id,
    workflow,
    turn,
    caller: identity,
    status,
    error,
    startedAt: new Date(startedAt).toISOString(),
    endedAt: ended,
  };
}
