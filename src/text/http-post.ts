import { StringDecoder } from 'node:string_decoder';
// The package's index would also load fetch, WebSocket and caching, which is most of it.
import { getGlobalDispatcher } from 'undici/lib/global.js';
import { FileTooLarge } from '../core/errors.js';
import { TimeoutError } from '../core/time.js';

export interface Post {
  headers: Record<string, string>;
  body: string | Uint8Array;
  /** There is no time limit but these two. A timer costs far less than a signal. */
  signal?: AbortSignal;
  timeoutMs?: number;
  /** A longer answer rejects with `FileTooLarge`. */
  maxBytes: number;
  /** Takes a successful answer as it comes, in place of `text`. What it throws ends the call. */
  onText?(text: string): void;
}

export interface Posted {
  status: number;
  retryAfter?: string;
  location?: string;
  /** Of a refusal, only the start. */
  text: string;
}

const MAX_REFUSAL_CHARS = 16_000;

/** For the calls that every turn makes: it builds no stream, and follows no redirect. Any status resolves. */
export function post(url: URL, { headers, body, signal, timeoutMs, maxBytes, onText }: Post): Promise<Posted> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const answer: Posted = { status: 0, text: '' };
    const decoder = new StringDecoder();
    let bytes = 0;
    let abort: ((error?: Error) => void) | undefined;
    let failure: Error | undefined;
    const stopWatching = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
    };
    const fail = (error: unknown): void => {
      stopWatching();
      failure ??= error as Error;
      reject(error);
      abort?.(failure);
    };
    const onAbort = (): void => fail(signal?.reason);
    const timer = timeoutMs === undefined ? undefined : setTimeout(() => fail(new TimeoutError(timeoutMs)), timeoutMs);
    signal?.addEventListener('abort', onAbort);

    const take = (chunk: Buffer): void => {
      const decoded = decoder.write(chunk);
      const text = bytes === 0 && decoded.startsWith('\ufeff') ? decoded.slice(1) : decoded;
      bytes += chunk.length;
      if (bytes > maxBytes) throw new FileTooLarge(maxBytes);
      if (onText && answer.status < 300) onText(text);
      else answer.text += text;
      if (answer.status < 300 || answer.text.length < MAX_REFUSAL_CHARS) return;
      resolve(answer);
      throw new Error('the rest is not read');
    };
    const request = { origin: url.origin, path: url.pathname + url.search, method: 'POST', headers, body };
    getGlobalDispatcher().dispatch(Object.assign(request, { headersTimeout: 0, bodyTimeout: 0 }), {
      onConnect(abortRequest) {
        abort = abortRequest;
        if (failure) abort(failure);
      },
      onHeaders(status, raw) {
        answer.status = status;
        if (status >= 300)
          [answer.retryAfter, answer.location] = [headerIn(raw, 'retry-after'), headerIn(raw, 'location')];
        return true;
      },
      onData(chunk) {
        try {
          take(chunk);
        } catch (error) {
          fail(error);
        }
        return true;
      },
      onComplete() {
        stopWatching();
        resolve(answer);
      },
      onError(error) {
        abort = undefined;
        fail(error);
      },
    });
  });
}

function headerIn(raw: Buffer[], name: string): string | undefined {
  const at = raw.findIndex((item, index) => index % 2 === 0 && item.toString().toLowerCase() === name);
  return at === -1 ? undefined : raw[at + 1]?.toString();
}
