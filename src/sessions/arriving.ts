import type { Collection } from '../store/collection.js';
import type { Coordinator } from '../store/coordinator.js';
import { TURN_QUEUE, type Turn } from './turn.js';

/**
 * Shows a worker the turn that is being inserted. In one process its claim then shares the insert's commit, and the
 * answer waits for the disk once less. A claim of what was not stored, or was stored before, matches nothing.
 */
export class Arriving {
  private readonly byConversation = new Map<string, Turn>();

  constructor(
    private readonly turns: Collection<Turn>,
    private readonly coordinator: Coordinator,
  ) {}

  /** The conversation must still be woken afterwards, since its worker may be busy. */
  async insert(turn: Turn): Promise<boolean> {
    const { byConversation, coordinator } = this;
    const inserted = this.turns.insert(turn);
    if (coordinator.shared) return inserted;
    byConversation.set(turn.conversation, turn);
    void coordinator.wake(TURN_QUEUE, turn.conversation);
    try {
      return await inserted;
    } finally {
      byConversation.delete(turn.conversation);
    }
  }

  take(conversation: string): Turn | undefined {
    const turn = this.byConversation.get(conversation);
    this.byConversation.delete(conversation);
    return turn;
  }
}
