import { statSync } from 'node:fs';
import { type ConfigSource, configFiles } from './folder.js';

const POLL_MS = 400;

/**
 * Calls back once the config's files have changed and then stayed still. It polls, because file events miss
 * network mounts, container mounts and the symlink swap of a Kubernetes ConfigMap.
 */
export function watchConfig(source: ConfigSource, sections: string[], onChange: () => void): () => void {
  let applied = fingerprint(source, sections);
  let previous = applied;
  const timer = setInterval(() => {
    const current = fingerprint(source, sections);
    if (current === previous && current !== applied) {
      applied = current;
      onChange();
    }
    previous = current;
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}

function fingerprint(source: ConfigSource, sections: string[]): string {
  try {
    return configFiles(source, sections)
      .map((file) => {
        const stats = statSync(file, { throwIfNoEntry: false });
        return [file, stats?.ino, stats?.size, stats?.mtimeMs, stats?.ctimeMs].join();
      })
      .join('\n');
  } catch {
    // The reload that follows reports what is wrong.
    return '';
  }
}
