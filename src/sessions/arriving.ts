import type { Collection } from '../store/collection.js';
import type { Coordinator } from '../store/coordinator.js';
import { TURN_QUEUE, type Turn } from './turn.js';

/**
 * Shows a worker the turn that is being inserted. In one process its claim then shares the insert's commit, and the
 * answer waits for the disk once less. The claim matches nothing unless that turn is then waiting in this queue.
 */
export class Arriving {
  private readonly byConversation = new Map<string, Turn>();

  constructor(
    private readonly turns: Collection<Turn>,
    private readonly coordinator: Coordinator,
  ) {}

  /** Stores a queued turn, and sees to it that a worker comes for it. */
  async insert(turn: Turn): Promise<void> {
    const { byConversation, coordinator } = this;
    const { conversation } = turn;
    const inserted = this.turns.insert(turn);
    byConversation.set(conversation, turn);
    void coordinator.wake(TURN_QUEUE, conversation);
    let untaken: boolean;
    try {
      await inserted;
    } finally {
      untaken = byConversation.delete(conversation);
    }
    if (untaken) await coordinator.wake(TURN_QUEUE, conversation);
  }

  take(conversation: string): Turn | undefined {
    const turn = this.byConversation.get(conversation);
    this.byConversation.delete(conversation);
    return turn;
  }
}
