import { describeError } from '../core/errors.js';
import { openSnapshot } from '../open-store.js';
import { type FindVersion, promptVersionSpec, type RecordedVersion } from '../prompts/history.js';
import { type CommonOptions, warn } from './options.js';
import { isUnmade, locateStore } from './store-options.js';

/** For a command's app in memory. The store is read only if a pin is not in the files, and is never made or changed. */
export function storedPromptVersions(options: CommonOptions): FindVersion {
  let all: Promise<RecordedVersion[]> | undefined;
  return async (name, version) => {
    all ??= readPromptVersions(options);
    return (await all).find((one) => one.name === name && one.version === version)?.content;
  };
}

export async function readPromptVersions(options: CommonOptions): Promise<RecordedVersion[]> {
  const versions: RecordedVersion[] = [];
  try {
    const location = locateStore(options);
    if (isUnmade(location)) return [];
    const snapshot = await openSnapshot(location);
    try {
      const { name } = promptVersionSpec;
      for await (const item of snapshot.items({ collections: [name], blobPrefix: name }))
        if ('document' in item) versions.push(item.document as RecordedVersion);
    } finally {
      await snapshot.close();
    }
  } catch (error) {
    warn(`The store cannot be read, so earlier versions of prompts are left out: ${describeError(error)}`);
  }
  return versions;
}
