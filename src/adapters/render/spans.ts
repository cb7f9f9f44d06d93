import type { Token } from 'markdown-it';
import type { Span } from './blocks.js';
import { BARE_URL } from './literal-text.js';

const STYLES = ['bold', 'italic', 'strike', 'code', 'href'] as const;
const LINKABLE = /^(https?:\/\/[^\s/]|mailto:\S)/i;

/** Flattens a block's inline tokens. A link that is not http or mailto is shown as text, with its target. */
export function spansOf(tokens: Token[], inTable = false): Span[] {
  const spans: Span[] = [];
  const open = { strong: 0, em: 0, s: 0 };
  let link: { token: Token; href: string | undefined; start: number } | undefined;

  const add = (text: string, style?: Partial<Span>): void => {
    const span = { text, bold: open.strong > 0, italic: open.em > 0, strike: open.s > 0, href: link?.href, ...style };
    const last = spans.at(-1);
    if (last && !link && !span.href && STYLES.every((key) => last[key] === span[key])) last.text += text;
    else if (text) spans.push(span);
  };
  const addTitle = (token: Token): void => add(token.attrGet('title') ? ` (${token.attrGet('title')})` : '');

  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index] as Token;
    const { type, tag, content } = token;
    if (Object.hasOwn(open, tag)) open[tag as keyof typeof open] += token.nesting;
    else if (type === 'softbreak' || type === 'hardbreak') add('\n');
    else if (inTable && /^<br ?\/?>$/i.test(content) && type === 'html_inline') add(' ');
    else if (type === 'code_inline') add(content, { code: true });
    else if (type === 'image') {
      const source = String(token.attrGet('src') ?? '');
      const label = spansOf(token.children ?? [])
        .map(({ text }) => text)
        .join('');
      if (LINKABLE.test(source) && !link) add(label.trim() ? label : source, { href: source });
      else add(label && source ? `${label} (${source})` : label || source);
      addTitle(token);
    } else if (type === 'link_open') {
      const target = String(token.attrGet('href') ?? '');
      // `Ann <ann@example.com>` keeps its brackets.
      const bracketed = token.info === 'auto' && !/^https?:/i.test(target);
      if (bracketed) {
        add(`<${tokens[index + 1]?.content}>`);
        index += 2;
      } else link = { token, href: LINKABLE.test(target) ? target : undefined, start: spans.length };
    } else if (type === 'link_close' && link) {
      const { token: opening, href, start } = link;
      const target = String(opening.attrGet('href') ?? '');
      const unlabelled = spans.slice(start).every(({ text }) => text.trim() === '');
      if (unlabelled) add(target);
      link = undefined;
      if (!href && !unlabelled && target) add(` (${target})`);
      addTitle(opening);
    } else if (link) add(content);
    else for (const [at, piece] of content.split(BARE_URL).entries()) add(piece, at % 2 ? { href: piece } : {});
  }
  return spans;
}
