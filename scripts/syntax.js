/** A node of a syntax tree, and all that are under it. */
export function* nodesIn(node) {
  yield node;
  for (const value of Object.values(node)) {
    for (const child of Array.isArray(value) ? value : [value]) if (child?.type) yield* nodesIn(child);
  }
}

/** Each edit is `[from, to, text]`. None may overlap another. */
export function edited(code, edits) {
  let [result, at] = ['', 0];
  for (const [from, to, text] of edits.toSorted(([a], [b]) => a - b)) {
    result += code.slice(at, from) + text;
    at = to;
  }
  return result + code.slice(at);
}
