import type { Change, Document } from '../collection.js';

type Fields = Record<string, unknown>;

const NONE = {};

export function applyChange<T extends Document>(document: T, change: Change<T>): void {
  const fields = document as unknown as Fields;
  const { set = NONE as Fields, unset, increment = NONE, push = NONE } = change;
  for (const path in set) {
    const value = (set as Fields)[path];
    if (value === undefined) continue;
    const [parent, key] = locate(fields, path, true);
    if (parent) parent[key] = value;
  }
  for (const path of unset ?? []) {
    const [parent, key] = locate(fields, path, false);
    if (parent) delete parent[key];
  }
  for (const field in increment) fields[field] = Number(fields[field] ?? 0) + Number((increment as Fields)[field]);
  for (const field in push)
    fields[field] = [...((fields[field] ?? []) as unknown[]), ...((push as Fields)[field] as unknown[])];
}

function locate(root: Fields, path: string, create: boolean): [Fields | undefined, string] {
  if (path !== '__proto__' && !path.includes('.')) return [root, path];
  const steps = path.split('.');
  if (steps.includes('__proto__')) throw new Error(`"${path}" is not a usable path`);
  const key = steps.pop() as string;
  let parent = root;
  for (const step of steps) {
    if (!Object.hasOwn(parent, step)) {
      if (!create) return [undefined, key];
      parent[step] = {};
    }
    parent = parent[step] as Fields;
  }
  return [parent, key];
}
