import type { Change, Document } from '../collection.js';

type Fields = Record<string, unknown>;

export function applyChange<T extends Document>(document: T, change: Change<T>): void {
  const fields = document as unknown as Fields;
  for (const [path, value] of Object.entries(change.set ?? {})) {
    if (value === undefined) continue;
    const [parent, key] = locate(fields, path, true);
    if (parent) parent[key] = value;
  }
  for (const path of change.unset ?? []) {
    const [parent, key] = locate(fields, path, false);
    if (parent) delete parent[key];
  }
  for (const [field, amount] of Object.entries(change.increment ?? {})) {
    fields[field] = Number(fields[field] ?? 0) + Number(amount);
  }
  for (const [field, items] of Object.entries(change.push ?? {})) {
    fields[field] = [...((fields[field] ?? []) as unknown[]), ...(items as unknown[])];
  }
}

function locate(root: Fields, path: string, create: boolean): [Fields | undefined, string] {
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
