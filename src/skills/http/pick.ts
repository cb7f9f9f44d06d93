import { isRecord } from '../../core/values.js';

/** Keeps only the dotted paths, in the value's own shape. `*` stands for every item or key. */
export function pickPaths(value: unknown, paths: string[]): unknown {
  return keep(
    value,
    paths.map((path) => path.split('.')),
  );
}

function keep(value: unknown, paths: string[][]): unknown {
  if (paths.some((steps) => steps.length === 0)) return value;
  if (paths.length === 0 || !(isRecord(value) || Array.isArray(value))) return undefined;
  const kept = Object.entries(value).flatMap(([key, child]) => {
    const below = paths.flatMap((steps) => {
      if (steps[0] === '*' || steps[0] === key) return [steps.slice(1)];
      // `items.name` can only mean `items.*.name`.
      return Array.isArray(value) && !/^\d+$/.test(steps[0] ?? '') ? [steps] : [];
    });
    const picked = keep(child, below);
    return picked === undefined ? [] : [[key, picked]];
  });
  return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}
