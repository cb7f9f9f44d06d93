import { type Actor, type AuditEvent, actorOf } from '../core/audit.js';
import type { TurnContext } from '../core/turn-context.js';
import { joinKey } from '../core/values.js';
import type { Arguments } from './call-rules.js';
import type { SkillResult } from './result.js';

// What a call leaves in the journal and the audit log. A mark is added to the call's key, and is stored.

export const WRITE_MARK = ':write';
/** Under a call's key, it says that the call has begun a workflow. */
export const RUN_MARK = ':run';
export const FILE_MARK = ':file';
export const DIED = 'the server stopped while this call was running';

export interface RunMark {
  workflow: string;
  /** For the audit log, unless they are large. */
  inputs?: Arguments;
}

/** The audit entries for the writes that a journal shows as started, with no result. */
export function unfinishedWrites(id: string, journal: { key: string; write?: string }[], caller?: Actor): AuditEvent[] {
  const keys = new Set(journal.map(({ key }) => key));
  return journal.flatMap(({ key: mark, write }) => {
    const key = mark.slice(0, -WRITE_MARK.length);
    if (write === undefined || !mark.endsWith(WRITE_MARK) || keys.has(key)) return [];
    const actor = caller && actorOf(caller);
    return { event: 'skill.unknown', actor, subject: write, call: callId({ key }, { id }), detail: DIED };
  });
}

export function callId({ key }: { key: string }, { id }: Pick<TurnContext, 'id'>): string {
  return `${id}#${joinKey(key)}`;
}

export function auditCall(
  status: SkillResult['status'] | 'started',
  call: { tool: string; key: string },
  context: TurnContext,
  fields: { args?: Arguments; approvedBy?: Actor; detail?: string },
): Promise<void> {
  const actor = actorOf(context.caller);
  return context.audit({ event: `skill.${status}`, actor, subject: call.tool, call: callId(call, context), ...fields });
}
