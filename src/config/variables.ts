import { existsSync } from 'node:fs';
import { parse } from 'dotenv';
import type { ConfigProblem, KeyPath } from './problem.js';
import { readTextFile } from './text-file.js';
import type { ConfigNode } from './tree.js';

export interface FilledVariables {
  /** The variables that were used, with their values. */
  used: Map<string, string>;
  unset: { name: string; path: KeyPath }[];
}

const VARIABLE = /\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;
const OPTIONAL_VALUE = /^\$\{([A-Za-z_]\w*):-\}$/;

/** The process's variables win over the file's, unless they are empty. */
export function readEnvironment(file: string, problems: ConfigProblem[]): Map<string, string> {
  const fromFile = existsSync(file) ? parse(readTextFile(file, problems) ?? '') : {};
  const all = [...Object.entries(fromFile), ...Object.entries(process.env)];
  return new Map(all.filter((entry): entry is [string, string] => Boolean(entry[1])));
}

/** Fills in `${NAME}` and `${NAME:-default}` in place. `$${NAME}` stands for the text `${NAME}`. */
export function fillVariables(root: ConfigNode, environment: Map<string, string>): FilledVariables {
  const filled: FilledVariables = { used: new Map(), unset: [] };
  const fillText = (text: string, path: KeyPath): string =>
    text.replace(VARIABLE, (whole, escaped: string, name: string, fallback: string | undefined) => {
      if (escaped) return whole.slice(1);
      const value = environment.get(name);
      if (value !== undefined) filled.used.set(name, value);
      else if (fallback === undefined) filled.unset.push({ name, path });
      return value ?? fallback ?? whole;
    });

  /** Gives the empty variable's name if the node is to be left out: `${NAME:-}`, or a map of nothing else. */
  const fill = (node: ConfigNode, path: KeyPath): string | undefined => {
    const { value } = node;
    if (typeof value === 'string') {
      node.value = fillText(value, path);
      return node.value === '' ? OPTIONAL_VALUE.exec(value)?.[1] : undefined;
    }
    if (Array.isArray(value)) for (const [index, item] of value.entries()) fill(item, [...path, index]);
    if (!(value instanceof Map)) return undefined;
    for (const [key, child] of value) {
      const variable = fill(child, [...path, key]);
      if (variable === undefined) continue;
      value.delete(key);
      node.leftOut = (node.leftOut ?? new Map()).set(key, variable);
    }
    return value.size === 0 ? node.leftOut?.values().next().value : undefined;
  };
  fill(root, []);
  return filled;
}
