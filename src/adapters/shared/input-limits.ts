import { MAX_JSON_DEPTH, nestsDeeperThan } from '../../core/values.js';

export const MB = 1024 * 1024;
export const MAX_RESPONSE_BYTES = 16 * MB;
/** The code of the error with which the `ws` package hangs up on a frame past its limit. */
export const WS_TOO_LARGE = 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH';
const TOO_DEEP = `nested over ${MAX_JSON_DEPTH} levels deep`;

/** Like each excess here, it is worded to follow "it is". */
export function overSize(maxBytes: number): string {
  return `over ${maxBytes / MB} MB`;
}

/** The limit that a JSON text passes, if any. */
export function excessOf(json: string, maxBytes: number): string | undefined {
  if (Buffer.byteLength(json) > maxBytes) return overSize(maxBytes);
  return nestsDeeperThan(json, MAX_JSON_DEPTH) ? TOO_DEEP : undefined;
}

/** For an SDK that hands over only what it has parsed. */
export function excessOfParsed(value: unknown, maxBytes: number): string | undefined {
  try {
    return excessOf(JSON.stringify(value) ?? '', maxBytes);
  } catch {
    // The stack ran out.
    return TOO_DEEP;
  }
}

export function frameRefusal(excess: string): string {
  return `refused a frame that is ${excess}`;
}

export function responseRefusal(excess = overSize(MAX_RESPONSE_BYTES)): Error {
  return new Error(`the response is ${excess}`);
}

/** Throws for a response's text that passes a limit. */
export function checkResponse(text: string): string {
  const excess = excessOf(text, MAX_RESPONSE_BYTES);
  if (excess) throw responseRefusal(excess);
  return text;
}
