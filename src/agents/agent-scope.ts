import type { Caller, Chat } from '../core/caller.js';
import { TURN_VOCABULARY, type Vocabulary } from '../text/template.js';

export interface Now {
  date: string;
  time: string;
  weekday: string;
  zone: string;
}

export function agentVocabulary(vars: object): Vocabulary {
  return { ...TURN_VOCABULARY, agent: ['name'], now: ['date', 'time', 'weekday', 'zone'], vars: Object.keys(vars) };
}

/** The values of `agentVocabulary`. */
export function agentScope(name: string, vars: object, now: Now, turn: { caller: Caller; chat: Chat }): object {
  // Null prints as nothing, where undefined would fail the turn.
  const caller = { ...turn.caller, person: turn.caller.person ?? null };
  const chat = { ...turn.chat, name: turn.chat.name ?? null, thread: turn.chat.thread ?? null };
  return { caller, chat, agent: { name }, now, vars };
}

/** The current time in a zone. Formatting is slow, so it is done once a minute. */
export function zonedClock(zone: string): () => Now {
  const format = new Intl.DateTimeFormat('en-US', {
    timeZone: zone,
    weekday: 'long',
    year: 'numeric',
    month: '2-digit',
    day: '2-digit',
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
  });
  let cached: { minute: number; now: Now } | undefined;
  return () => {
    const minute = Math.floor(Date.now() / 60_000);
    if (cached?.minute !== minute) {
      const part = Object.fromEntries(format.formatToParts(Date.now()).map(({ type, value }) => [type, value]));
      const date = `${part.year}-${part.month}-${part.day}`;
      cached = { minute, now: { date, time: `${part.hour}:${part.minute}`, weekday: `${part.weekday}`, zone } };
    }
    return cached.now;
  };
}
