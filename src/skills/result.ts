import { isUtf8 } from 'node:buffer';
import type { NewFile } from '../core/message.js';
import type { Journal } from '../core/turn-context.js';
import { clip } from '../core/values.js';
import type { Redact } from '../text/redactor.js';

export const MAX_SHOWN_CHARS = 8000;
export const MALFORMED_CALL = 'Not run: the call was malformed. If you meant it, make it again with JSON arguments.';

export interface SkillResult {
  /** `unknown`: a write was started, and nothing says whether it took effect. */
  status: 'ok' | 'refused' | 'failed' | 'unknown';
  text: string;
  /** From a workflow: Markdown for a person who started it directly, and all that it said to them, as plain text. */
  reply?: string;
  spoken?: string;
}

/** Secrets go first, so that the cut cannot leave half of one. */
export function present(redact: Redact, raw: string, { maxResultChars }: { maxResultChars: number }): string {
  const text = redact(raw).toWellFormed();
  if (text.length <= maxResultChars) return text;
  return `${clip(text, maxResultChars)}\n[cut: the first ${maxResultChars} of ${text.length} characters]`;
}

/** Gives what the model is told in place of the file. */
export async function attach(redact: Redact, { name, data }: NewFile, key: string, journal: Journal): Promise<string> {
  const file = { name, data: isUtf8(data) ? Buffer.from(redact(Buffer.from(data).toString())) : data };
  return (await journal.recordFile(key, file))
    ? `The file ${name} (${data.length} bytes) goes to the person with your answer. You cannot see it.`
    : `The file ${name} was not sent: this answer has as many files as it can take.`;
}

/** A result for the model that made the call. An unknown outcome must end its work instead. */
export function forModel({ status, text }: SkillResult): string {
  return status === 'ok' ? text : `${status === 'refused' ? 'Not run' : 'Failed'}: ${text}`;
}

/** A result for a person, who gets its files: only their names are left of what a model is told. */
export function withoutFileNotes(text: string): string {
  return text.replace(
    /^The file (.*) \(\d+ bytes\) goes to the person with your answer\. You cannot see it\.$/gm,
    '$1',
  );
}
