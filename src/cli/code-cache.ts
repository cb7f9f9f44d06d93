import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

const DIGEST_BYTES = 20;

export interface CachedScript {
  /** The value of the script's last expression. */
  value: unknown;
  fromCache: boolean;
  /** Stores the bytecode of all that has run so far. */
  saveCache(): void;
}

/**
 * Runs a script, without parsing it if the same version of Node has left its bytecode beside it. Stack traces show
 * `filename`. The bytecode keeps that, so it must not be a path on the machine that builds.
 */
export function runCached(url: URL, filename: string): CachedScript {
  const file = fileURLToPath(url);
  const source = readFileSync(file);
  const cacheFile = `${file}.${process.version}-${process.platform}-${process.arch}.cache`;
  const stored = readOrEmpty(cacheFile);
  const bytecode = stored.subarray(DIGEST_BYTES);
  const cachedData = digestOf(source, bytecode).equals(stored.subarray(0, DIGEST_BYTES)) ? bytecode : undefined;
  const script = new Script(source.toString(), { filename, cachedData });
  return {
    value: script.runInThisContext(),
    fromCache: script.cachedDataRejected === false,
    saveCache() {
      const made = script.createCachedData();
      writeFileSync(cacheFile, Buffer.concat([digestOf(readFileSync(file), made), made]));
    },
  };
}

/** V8 checks only the source's length: it would run old code after an edit, and crash on damaged bytecode. */
function digestOf(source: Buffer, bytecode: Buffer): Buffer {
  return createHash('sha1').update(source).update(bytecode).digest();
}

function readOrEmpty(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch {
    return Buffer.alloc(0);
  }
}
