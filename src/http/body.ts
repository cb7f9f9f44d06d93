import type { IncomingMessage } from 'node:http';
import { RequestError } from '../core/errors.js';

const MAX_BODY_BYTES = 1024 * 1024;

/** The raw body, which signatures cover. Express's parsers would read an oversized one to its end before refusing. */
export function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const tooLarge = (): void => reject(new RequestError(413, 'The body is over the limit of 1 MB.'));
    if (Number(request.headers['content-length']) > MAX_BODY_BYTES) return tooLarge();
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
      else if (bytes - chunk.length <= MAX_BODY_BYTES) tooLarge();
    });
    request.on('end', () => resolve(Buffer.concat(chunks)));
    request.on('error', () => reject(new RequestError(400, 'The body was cut short.')));
  });
}
