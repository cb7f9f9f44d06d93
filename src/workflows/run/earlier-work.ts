import { RUN_MARK } from '../../skills/call-record.js';
import type { NodeRecord, StoredStep } from '../stored.js';

/** The run's id, and the names and rounds that lead to a node. */
const NODE_KEY = /^[^/]*\/[^#:/]*/;
const LAST_NAME = /(\[\d+\])?[./][^./]*$/;

/**
 * What a run had under way before it was resumed. It is known from the start, since the order in which recorded nodes
 * are gone through again is not the one in which they ran.
 */
export class EarlierWork {
  private readonly begun = new Set<string>();
  private readonly failed = new Set<string>();

  note({ id, node, write }: StoredStep, value: unknown): void {
    if (!node && write === undefined && !id.endsWith(RUN_MARK)) return;
    let key = NODE_KEY.exec(id)?.[0] ?? '';
    if (node) key = parentOf(key);
    if (node && (value as NodeRecord).status === 'failed') this.failed.add(key);
    for (; key.includes('/') && !this.begun.has(key); key = parentOf(key)) this.begun.add(key);
  }

  /** Whether a node had started a write, or one inside it had ended. It is seen through, whatever has failed since. */
  hasBegun(key: string): boolean {
    return this.begun.has(key);
  }

  /** Whether one of the nodes directly inside a node, or a run, had failed it. */
  hasFailed(key: string): boolean {
    return this.failed.has(key);
  }
}

function parentOf(key: string): string {
  return key.replace(LAST_NAME, '');
}
