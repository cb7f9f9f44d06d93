import { statSync } from 'node:fs';
import { type ConfigSource, configFiles } from './folder.js';

const POLL_MS = 400;

/**
 * Calls back once the config's files have changed and then stayed still. It polls, because file events miss
 * network mounts, container mounts and the symlink swap of a Kubernetes ConfigMap.
 */
export class ConfigWatcher {
  private applied: string;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly source: ConfigSource,
    private readonly sections: string[],
  ) {
    this.applied = fingerprint(source, sections);
  }

  start(onChange: () => void): void {
    let previous = this.applied;
    this.timer = setInterval(() => {
      const current = fingerprint(this.source, this.sections);
      if (current === previous && current !== this.applied) {
        this.applied = current;
        onChange();
      }
      previous = current;
    }, POLL_MS).unref();
  }

  stop(): void {
    clearInterval(this.timer);
  }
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
