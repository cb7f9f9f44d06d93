export interface RateLimit {
  key: string;
  max: number;
  windowMs: number;
}

export interface Lease {
  /** Aborts once the lease is lost or released. */
  signal: AbortSignal;
  release(): Promise<void>;
}

export interface Service {
  /** Takes no more wake-ups, and resolves once those already taken are handled. */
  stop(): Promise<void>;
}

/** Short-lived agreement between workers. Losing all of it must lose no message. */
export interface Coordinator {
  /**
   * Handles a queue's keys: different keys in parallel, one key never twice at once. A wake-up during a run
   * causes one more run, and so does a run that rejects, after a pause.
   */
  serve(queue: string, handler: (key: string) => Promise<void>): Service;
  wake(queue: string, key: string): Promise<void>;

  /** Undefined while someone else holds it. It renews itself until released. */
  lease(name: string): Promise<Lease | undefined>;

  /**
   * Counts one use toward all the limits and gives 0, or counts nothing and gives the milliseconds to wait.
   * An event counts once however often it is offered, and only against events whose `at` is within the window.
   */
  take(limits: RateLimit[], event?: { id: string; at: number }): Promise<number>;

  remember(key: string, value: string, ttlMs: number): Promise<void>;
  recall(key: string): Promise<string | undefined>;

  /** A hint reaches current subscribers at most once. */
  publish(topic: string, payload: string): Promise<void>;
  subscribe(topic: string, listener: (payload: string) => void): Promise<() => void>;
}
