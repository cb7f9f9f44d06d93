import { createInterface, type Interface } from 'node:readline';
import { Transform } from 'node:stream';

/** Far above the longest message, so that a line which is cut here is still refused as too long. */
const MAX_LINE_BYTES = 1024 * 1024;
const [LF, CR] = [10, 13];

/** The lines of standard input, of which none is held beyond the limit. A terminal keeps its own line editing. */
export function inputLines(): Interface {
  let bytes = 0;
  const capped = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const kept = chunk.filter((byte) => {
        bytes = byte === LF || byte === CR ? 0 : bytes + 1;
        return bytes <= MAX_LINE_BYTES;
      });
      done(null, kept);
    },
  });
  process.stdin.on('error', (error) => capped.destroy(error)).pipe(capped);
  return createInterface({ input: capped, terminal: false, crlfDelay: Number.POSITIVE_INFINITY }).on('close', () =>
    process.stdin.unpipe(capped),
  );
}
