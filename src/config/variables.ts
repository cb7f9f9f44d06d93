import { existsSync } from 'node:fs';
import { parse } from 'dotenv';
import type { ConfigProblem, KeyPath } from './problem.js';
import { readTextFile } from './text-file.js';
import type { ConfigNode } from './tree.js';

export interface FilledVariables {
  /** The variables that were used, with their values. */
  used: Map<string, string>;
  unset: { name: string; path: KeyPath }[];
  /** Values with what is meant as a variable but is none. Taken as text, it could become a password. */
  malformed: KeyPath[];
  /** Values into which a variable put something that looks like a template. */
  withBraces: KeyPath[];
}

/** `${{ price }}` is a dollar sign before a template, unless it reads like a CI system's variable. */
const VARIABLE =
  /\$\$\{|\$\{(?!\{(?! ?(?:secrets|env)\.))(?:([A-Za-z_]\w*)(?::-((?:(?!\$\{)[^}])*))?\})?|^\$[A-Z][A-Z\d_]+$/g;
const OPTIONAL_VALUE = /^\$\{([A-Za-z_]\w*):-\}$/;

/** The process's variables win over the file's, unless they are empty. */
export function readEnvironment(file: string, problems: ConfigProblem[]): Map<string, string> {
  const fromFile = existsSync(file) ? parse(readTextFile(file, problems) ?? '') : {};
  const all = [...Object.entries(fromFile), ...Object.entries(process.env)];
  return new Map(all.filter((entry): entry is [string, string] => Boolean(entry[1])));
}

/** Fills in `${NAME}` and `${NAME:-default}` in place. `$${NAME}` stands for the text `${NAME}`. */
export function fillVariables(root: ConfigNode, environment: Map<string, string>): FilledVariables {
  const filled: FilledVariables = { used: new Map(), unset: [], malformed: [], withBraces: [] };
  const fillText = (text: string, path: KeyPath): string =>
    text.replace(VARIABLE, (whole, name: string | undefined, fallback: string | undefined) => {
      if (whole === '$${') return '${';
      if (name === undefined) {
        // In a list, such as keywords, $PATH is a word.
        if (whole === '${' || typeof path.at(-1) === 'string') filled.malformed.push(path);
        return whole;
      }
      const value = environment.get(name);
      if (/\{[{%]/.test(value ?? '')) filled.withBraces.push(path);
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
      // Without `roles`, a skill would be open to everyone.
      if (variable === undefined || key === 'roles') continue;
      value.delete(key);
      node.leftOut = (node.leftOut ?? new Map()).set(key, variable);
    }
    return value.size === 0 ? node.leftOut?.values().next().value : undefined;
  };
  fill(root, []);
  return filled;
}
