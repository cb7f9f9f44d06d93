import { isRecord, parseJson } from '../../core/values.js';

export interface InlineCall {
  name: string;
  args: unknown;
}

const TAGS = ['think', 'thinking', 'seed:think', 'tool_call', 'seed:tool_call'];
const TAG_OR_CODE = new RegExp(`<(/?)(${TAGS.join('|')})>|\`{3,}[\\s\\S]*?(?:\`{3,}|$)|\`[^\`\\n]*\``, 'g');
const FUNCTION = /<function(?:=|\s+name=)"?([^">\s]+)"?[^>]*>([\s\S]*?)(?:<\/function>|$)/g;
const PARAMETER = /<parameter(?:=|\s+name=)"?([^">\s]+)"?[^>]*>\n?([\s\S]*?)\n?<\/parameter>/g;

/**
 * Takes out the reasoning and tool calls that some servers leave in the text. Tags inside Markdown code are
 * ordinary text. While `partial`, whatever may yet turn out to be a tag is held back.
 */
export function separateInlineTags(content: string, partial: boolean): { text: string; calls: InlineCall[] } {
  const calls: InlineCall[] = [];
  if (!content.includes('<')) return { text: content.trim(), calls };
  const scanner = new RegExp(TAG_OR_CODE);
  let text = '';
  let position = 0;
  for (let match = scanner.exec(content); match; match = scanner.exec(content)) {
    const [, closing, tag] = match;
    if (!tag) continue;
    const isCall = tag.endsWith('tool_call');
    if (closing) {
      // Some chat templates write the opening tag themselves, so the answer starts mid-thought.
      if (!isCall && position === 0) position = scanner.lastIndex;
      continue;
    }
    const before = content.slice(position, match.index);
    const end = content.indexOf(`</${tag}>`, scanner.lastIndex);
    const body = content.slice(scanner.lastIndex, end === -1 ? undefined : end);
    const startsLine = /(^|\n)[ \t]*$/.test(text + before);
    // A tag that is never closed, in the middle of a sentence, is being talked about.
    if (end === -1 && !partial && !startsLine && !/^\s*(<function|\{)/.test(body)) continue;
    text += before;
    if (isCall && end !== -1) calls.push(...parseCalls(body));
    position = end === -1 ? content.length : end + tag.length + 3;
    scanner.lastIndex = position;
  }
  text += content.slice(position);
  return { text: (partial ? withoutHalfTag(text) : text).trim(), calls };
}

function withoutHalfTag(text: string): string {
  const start = text.lastIndexOf('<');
  const tail = text.slice(start + 1).replace(/^\//, '');
  return start !== -1 && TAGS.some((tag) => tag.startsWith(tail)) ? text.slice(0, start) : text;
}

/** Doubao and Qwen write XML-like parameters; Hermes-style models write JSON. */
function parseCalls(body: string): InlineCall[] {
  const json = parseJson(body);
  if (json !== undefined) {
    return [json].flat().flatMap((call) => {
      if (!isRecord(call) || typeof call.name !== 'string') return [];
      return { name: call.name, args: call.arguments ?? call.parameters ?? {} };
    });
  }
  return [...body.matchAll(FUNCTION)].map(([, name = '', parameters = '']) => ({
    name,
    args: Object.fromEntries([...parameters.matchAll(PARAMETER)].map(([, key, value]) => [key, value])),
  }));
}
