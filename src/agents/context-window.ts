import type { ChatMessage } from '../core/chat.js';
import { estimateTokens } from '../models/tokens.js';

const LEFT_OUT = '[This result was left out to save room.]';
const NONE: readonly number[] = [];

function total(messages: ChatMessage[]): number {
  let sum = 0;
  for (const message of messages) sum += estimateTokens(message);
  return sum;
}

/**
 * Fits a conversation into the budget. Earlier exchanges go whole, oldest first, so no call is parted from its
 * result. The current one keeps every message, so the model still knows what it was asked and what it has done;
 * only its older results are blanked.
 */
export function fitToBudget(
  earlier: ChatMessage[][],
  current: ChatMessage[],
  budget: number,
  isPinned?: (index: number) => boolean | undefined,
): ChatMessage[] {
  let room = budget - total(current);
  let tail = current;
  if (room < 0) ({ tail, room } = blankOlderResults(current, room));

  // Pinned exchanges have the first claim on the room.
  let tooLarge = NONE;
  for (let index = 0; index < earlier.length; index++) {
    if (!isPinned?.(index)) continue;
    const tokens = total(earlier[index] as ChatMessage[]);
    if (tokens <= room) room -= tokens;
    else tooLarge = [...tooLarge, index];
  }
  let tooOld = tooLarge.at(-1) ?? -1;
  for (let index = earlier.length - 1; index > tooOld; index--) {
    if (!isPinned?.(index)) room -= total(earlier[index] as ChatMessage[]);
    if (room < 0) tooOld = index;
  }
  const kept =
    tooOld < 0
      ? earlier
      : earlier.filter((_, index) => index > tooOld || (isPinned?.(index) && !tooLarge.includes(index)));
  return ([] as ChatMessage[]).concat(...kept, tail);
}

/** Oldest first, until there is room. The results of the last call stay. */
function blankOlderResults(current: ChatMessage[], room: number): { tail: ChatMessage[]; room: number } {
  const lastCall = current.findLastIndex(({ role }) => role === 'assistant');
  let left = room;
  const tail = current.map((message, index) => {
    if (left >= 0 || message.role !== 'tool' || index > lastCall || message.text.length <= LEFT_OUT.length)
      return message;
    const blanked = { ...message, text: LEFT_OUT };
    left += estimateTokens(message) - estimateTokens(blanked);
    return blanked;
  });
  return { tail, room: left };
}
