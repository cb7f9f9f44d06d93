/** What stands in place of a secret. */
export const CONCEALED = '[secret]';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** `JSON.parse` takes any depth, but `JSON.stringify`, SQLite and whatever walks the value do not. */
export const MAX_JSON_DEPTH = 256;

/** Whether JSON's lists and maps nest deeper than that. It builds nothing, so a refusal costs no memory. */
export function nestsDeeperThan(json: string, maxDepth: number): boolean {
  if (json.length <= maxDepth) return false;
  let depth = 0;
  for (let at = 0; at < json.length; at++) {
    const sign = json[at];
    if (sign === '"') at = closingQuote(json, at);
    else if (sign === ']' || sign === '}') depth--;
    else if ((sign === '[' || sign === '{') && ++depth > maxDepth) return true;
  }
  return false;
}

function closingQuote(json: string, opening: number): number {
  for (let at = json.indexOf('"', opening + 1); at !== -1; at = json.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (json[at - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return json.length;
}

/** What a text that gave no `wanted` is, to follow "it is". */
export function whyNotJson(text: string, wanted = 'JSON'): string {
  return nestsDeeperThan(text, MAX_JSON_DEPTH) ? `nested over ${MAX_JSON_DEPTH} levels deep` : `not ${wanted}`;
}

/** Undefined where the text is not JSON, or is too deep. Only a caller that bounds the depth itself may lift that. */
export function parseJson(text: string, maxDepth = MAX_JSON_DEPTH): unknown {
  if (nestsDeeperThan(text, maxDepth)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Like `parseJson`, but an integer too long for a JavaScript number, such as a 64-bit id, comes as text. */
export function parseJsonKeepingDigits(text: string, maxDepth = MAX_JSON_DEPTH): unknown {
  // Were the closing quote required, a text that lacks it would be read again from each escaped quote.
  return parseJson(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*/g, quoteLongInteger), maxDepth);
}

function quoteLongInteger(token: string): string {
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
}

/** The first `max` UTF-16 units, without half of a surrogate pair. */
export function clip(text: string, max: number): string {
  if (text.length <= max) return text;
  const last = text.charCodeAt(max - 1);
  return text.slice(0, last >= 0xd800 && last <= 0xdbff ? max - 1 : max);
}

/** Like `clip`, with "…" after a cut. */
export function abridge(text: string, max: number): string {
  return text.length > max ? `${clip(text, max)}…` : text;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Joins ids so that different lists never give the same key. */
export function joinKey(...ids: string[]): string {
  let key = '';
  for (let index = 0; index < ids.length; index++) key += (index > 0 ? ':' : '') + escapeKey(ids[index] as string);
  return key;
}

function escapeKey(id: string): string {
  return id.includes(':') || id.includes('%') ? id.replace(/[%:]/g, encodeURIComponent) : id;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

/** Wraps text in a Markdown code span, so that nothing in it is read as markup. */
export function codeSpan(text: string): string {
  const line = text.replace(/[\r\n]+/g, ' ');
  const ticks = fenceFor(line, 1);
  const pad = line.includes('`') ? ' ' : '';
  return `${ticks}${pad}${line}${pad}${ticks}`;
}

export function codeBlock(text: string, language = ''): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

function fenceFor(text: string, shortest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(shortest, longest + 1));
}
