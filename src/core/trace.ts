export type SpanKind = 'turn' | 'route' | 'agent' | 'model' | 'skill' | 'send';

/** One timed step of a turn. Attributes must be JSON values. */
export interface Span {
  child(kind: SpanKind, name: string, attributes?: Record<string, unknown>): Span;
  /** An `error` attribute marks the step as failed. */
  end(attributes?: Record<string, unknown>): void;
}
