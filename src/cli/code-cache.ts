import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

export interface CachedScript {
  /** The value of the script's last expression. */
  value: unknown;
  fromCache: boolean;
  /** Stores the bytecode of all that has run so far. */
  saveCache(): void;
}

/** Runs a script, without parsing it if the same build of Node has left its bytecode beside it. */
export function runCached(url: URL): CachedScript {
  const source = readFileSync(url);
  // V8 compares only the length of the source, and would run the old code after an edit.
  const digest = createHash('sha1').update(source).digest('hex').slice(0, 12);
  const cacheFile = `${fileURLToPath(url)}.${process.version}-${process.platform}-${process.arch}-${digest}.cache`;
  const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;
  const script = new Script(source.toString(), { filename: url.href, cachedData });
  return {
    value: script.runInThisContext(),
    fromCache: script.cachedDataRejected === false,
    saveCache: () => writeFileSync(cacheFile, script.createCachedData()),
  };
}
