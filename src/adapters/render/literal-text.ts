import type { MarkdownIt, StateInline } from 'markdown-it';

/** Letters of other scripts belong to an address after a separator. Otherwise they are the sentence going on without a space. */
const URL_SOURCE = String.raw`https?:\/\/(?:[\w\p{sc=Latin}\-.~:/?#@!$&+,;=%]|\*(?=\w)(?<!\*\*)|\([\w\-.%]*\)|(?<=[/=#_:-])[^\P{L}\p{sc=Latin}]+)+(?<![.,:;!?~_])`;
const URL_HERE = new RegExp(URL_SOURCE, 'uy');
export const BARE_URL = new RegExp(`(${URL_SOURCE})`, 'u');

/** What CommonMark would take for emphasis or an escape, and drop, in text that a person may paste into a shell. */
const LITERAL = new RegExp(
  [
    // 2*3*4, 2**10
    /(?<=[a-zA-Z\d])\*(?=[a-zA-Z\d])|(?<=\d)\*\*(?=\d)/,
    // /var/log/*/*.gz, src/**/x, *.log,*.tmp; but not within a word that a single * has opened
    /(?<=(?:^|\s)(?:\*\*)?[^\s*]\S{0,200})(?:(?<=\/)\*(?!\*)|(?<!\*)\*(?=\/|\.[a-zA-Z]))|(?<=\/)\*\*(?=\/)|(?<=,)\*(?=\.)/,
    // __init__.py, /_cat_/
    /(?<!_)__[a-zA-Z\d]\w{0,60}?__(?!_)|(?<=\/)_|_(?=\/)/,
    // C:\Users\.ssh, \\server, \d+\.\d+
    /\\\\|(?<=[^\s\d])\\\.(?=\S)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'y',
);

/** Models write paths, globs and addresses without backticks. This keeps their characters. */
export function literalText(parser: MarkdownIt): void {
  parser.inline.ruler.before('escape', 'literal_text', (state: StateInline, silent: boolean) => {
    const { src, pos } = state;
    // The parser has already taken an address's scheme as text, and stopped at the colon.
    const scheme = src[pos] === ':' ? /https?$/.exec(src.slice(Math.max(0, pos - 5), pos))?.[0] : undefined;
    const pattern = scheme ? URL_HERE : LITERAL;
    pattern.lastIndex = pos - (scheme?.length ?? 0);
    if (!pattern.test(src) || pattern.lastIndex > state.posMax) return false;
    if (!silent) state.pending += src.slice(pos, pattern.lastIndex);
    state.pos = pattern.lastIndex;
    return true;
  });
}
