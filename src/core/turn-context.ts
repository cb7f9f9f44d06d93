import type { Caller, Chat } from './caller.js';
import type { Span } from './trace.js';

/** What a turn has done so far. After a crash the turn runs again and finds these entries in place. */
export interface Journal {
  get<T>(key: string): T | undefined;
  record(key: string, value: unknown): Promise<void>;
  /** Marks a `write` skill as started. Rejects if the turn was stopped or taken over. */
  recordWrite(key: string, skill: string): Promise<void>;
}

/** The answer so far. A function, so that it is built only when a preview is due. */
export type Draft = () => string;

export interface TurnContext {
  caller: Caller;
  chat: Chat;
  /** The message is old enough that its sender may no longer want it acted on. */
  late?: boolean;
  signal: AbortSignal;
  span: Span;
  journal: Journal;
  onDraft?: (draft: Draft) => void;
}
