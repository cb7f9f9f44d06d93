import type { SpanKind } from '../core/trace.js';
import { CONCEALED, isRecord } from '../core/values.js';
import type { CollectionSpec } from '../store/collection.js';
import type { Redact } from '../text/redactor.js';

export interface SpanRecord {
  /** Unique in its trace. */
  id: string;
  parent?: string;
  kind: SpanKind;
  name: string;
  startedAt: number;
  ms: number;
  attributes: Record<string, unknown>;
}

/** The same in every trace, so that any replica can put a later step below it. */
export const ROOT_SPAN = '0000000000000001';

/** The spans of one trace that ended between two flushes. */
export interface SpanBatch {
  id: string;
  /** The trace's id. */
  turn: string;
  expiresAt: number;
  /** JSON text: attributes hold outside data, whose keys need not suit a database. */
  spans: string;
}

export const spanBatchSpec: CollectionSpec<SpanBatch> = {
  name: 'spans',
  fields: { turn: 'string', expiresAt: 'number' },
  indexes: [{ fields: ['turn'] }],
  expiry: 'expiresAt',
};

/** In a packed span, a number in one of these lists stands for that earlier item of the batch. */
const REPEATED = ['prompt', 'tools'];
type StoredSpan = SpanRecord & { packed?: true };

/** Gives the text to store, and the spans as they will be read. */
export function encodeSpans(spans: SpanRecord[], redact: Redact): { json: string; clean: SpanRecord[] } {
  const stored = pack(spans);
  const json = JSON.stringify(stored);
  if (redact(json) === json) return { json, clean: spans };
  // Value by value, since a secret of digits alone could also match part of a number and break the JSON.
  const redacted = JSON.stringify(stored, (_, value) => withoutSecrets(value, redact));
  return { json: redacted, clean: decodeSpans(redacted) };
}

function withoutSecrets(value: unknown, redact: Redact): unknown {
  if (typeof value === 'string') return redact(value);
  if (typeof value === 'number') return redact(String(value)) === CONCEALED ? CONCEALED : value;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [redact(key), item]));
}

export function decodeSpans(json: string): SpanRecord[] {
  const items: unknown[] = [];
  return (JSON.parse(json) as StoredSpan[]).map(({ packed, ...span }) => {
    if (!packed) return span;
    for (const key of REPEATED) {
      span.attributes[key] = (span.attributes[key] as unknown[]).map((item) => {
        if (typeof item === 'number') return items[item];
        items.push(item);
        return item;
      });
    }
    return span;
  });
}

/** Each call of a tool loop repeats the one before. Nothing refers beyond its batch, so each can be erased alone. */
function pack(spans: SpanRecord[]): StoredSpan[] {
  const calls = spans.filter(({ attributes }) => REPEATED.every((key) => isListOfRecords(attributes[key])));
  if (calls.length < 2) return spans;
  const places = new Map<unknown, number>();
  const once = (item: Record<string, unknown>): unknown => {
    // A system message is made anew for each call.
    const key = item.role === 'system' && Object.keys(item).length === 2 ? (item.text ?? item) : item;
    const place = places.get(key);
    if (place === undefined) places.set(key, places.size);
    return place ?? item;
  };
  return spans.map((span) => {
    if (!calls.includes(span)) return span;
    const lists = REPEATED.map((key) => [key, (span.attributes[key] as Record<string, unknown>[]).map(once)]);
    return { ...span, packed: true, attributes: { ...span.attributes, ...Object.fromEntries(lists) } };
  });
}

function isListOfRecords(value: unknown): boolean {
  return Array.isArray(value) && value.every(isRecord);
}

/** Oldest first and each once. Where a crash lost the root, the earliest run of the turn takes its place. */
export function asTree(spans: SpanRecord[]): SpanRecord[] {
  const byId = new Map(spans.map((span) => [span.id, span]));
  const sorted = [...byId.values()].sort((a, b) => a.startedAt - b.startedAt || a.id.localeCompare(b.id));
  if (byId.has(ROOT_SPAN)) return sorted;
  const root = sorted.find(({ kind }) => kind === 'turn');
  return sorted.map((span) =>
    span.parent === ROOT_SPAN ? { ...span, parent: span === root ? undefined : root?.id } : span,
  );
}
