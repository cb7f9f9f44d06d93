import markdownIt, { type Token } from 'markdown-it';
import cjkFriendly from 'markdown-it-cjk-friendly';
import { type Block, BULLET, type Span } from './blocks.js';

/** The parser drops what is nested too deeply, so such text is shown as it was written instead. */
const MAX_LEVEL = 40;
const MAX_DEPTH = 6;
const STYLES = ['bold', 'italic', 'strike', 'code', 'href'] as const;
const LINKABLE = /^(https?:\/\/[^\s/]|mailto:\S)/i;
const BARE_URL = /(https?:\/\/[\w\-.~:/?#@!$&+,;=%]*[\w/=#])/;

// Raw HTML and link definitions stay text, because a chat has nowhere else to show them.
const parser = markdownIt({ html: true, maxNesting: MAX_LEVEL + 10 })
  .use(cjkFriendly as never)
  .disable('strip_references');
parser.normalizeLinkText = (text) => text;

export function literalBlocks(text: string): Block[] {
  return [{ kind: 'text', spans: [{ text: text.trim() }], quoted: false, depth: 0, tight: false }];
}

export function parseBlocks(markdown: string): Block[] {
  const tokens = parser.parse(markdown, {});
  if (tokens.some(({ level }) => level > MAX_LEVEL)) return literalBlocks(markdown);
  const blocks: Block[] = [];
  const lastNumbers: number[] = [];
  let quotes = 0;
  let marker: string | undefined;
  let listStarts = false;

  let lines: string[] | undefined;
  const sourceLines = ({ map }: Token): string[] => {
    lines ??= markdown.split(/\r\n?|\n/);
    return lines.slice(...(map ?? [0, 0]));
  };
  const place = (): Pick<Block, 'quoted' | 'depth' | 'tight'> => {
    const tight = lastNumbers.length > 0 && !listStarts && blocks.at(-1)?.kind === 'text';
    listStarts = false;
    return { quoted: quotes > 0, depth: Math.min(lastNumbers.length, MAX_DEPTH), tight };
  };
  const addText = (spans: Span[], heading?: boolean): void => {
    if (marker === undefined && spans.every(({ text }) => text.trim() === '')) return;
    blocks.push({ kind: 'text', spans, heading, marker, ...place() });
    marker = undefined;
  };
  const add = (block: Block): void => {
    addText([]);
    blocks.push({ ...block, tight: false });
  };

  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index] as Token;
    switch (token.type) {
      case 'blockquote_open':
      case 'blockquote_close':
        quotes += token.nesting;
        break;
      case 'bullet_list_open':
      case 'ordered_list_open':
        addText([]);
        listStarts = lastNumbers.push(-1) === 1;
        break;
      case 'bullet_list_close':
      case 'ordered_list_close':
        lastNumbers.pop();
        break;
      case 'list_item_open':
        // Writers may number every item 1.
        if (token.info) lastNumbers.push(Math.max(Number(token.info), (lastNumbers.pop() ?? -1) + 1));
        marker = token.info ? `${lastNumbers.at(-1)}.` : BULLET;
        break;
      case 'list_item_close':
        addText([]);
        break;
      case 'inline':
        addText(spansOf(token.children ?? []), tokens[index - 1]?.type === 'heading_open');
        break;
      case 'fence':
      case 'code_block': {
        const code = codeOf(token);
        if (code.text.trim() !== '') add({ kind: 'code', ...code, ...place() });
        break;
      }
      case 'reference_definition':
        addText([
          {
            text: sourceLines(token)
              .join('\n')
              .replace(/^[^[]*/, ''),
          },
        ]);
        break;
      case 'html_block':
        addText([{ text: token.content.trim() }]);
        break;
      case 'hr':
        add({ kind: 'rule', ...place() });
        break;
      case 'table_open': {
        let end = index;
        while (tokens[end]?.type !== 'table_close') end++;
        add({ ...tableOf(tokens.slice(index, end), sourceLines(token)), ...place() });
        index = end;
      }
    }
  }
  return blocks;
}

function codeOf({ info, content }: Token): { language: string; text: string } {
  const label = info.trim();
  const text = content.replace(/\n+$/, '');
  // What follows a fence and is no language name is text that a broken fence swallowed.
  const isLanguage = /^[\w+#.-]{0,20}$/.test(label) && text.trim() !== '';
  return isLanguage ? { language: label, text } : { language: '', text: `${label}\n${text}`.trim() };
}

function tableOf(
  tokens: Token[],
  lines: string[],
): { kind: 'table'; rows: Span[][][] } | { kind: 'code'; language: ''; text: string } {
  const rows: Span[][][] = [];
  for (const { type, children } of tokens) {
    if (type === 'tr_open') rows.push([]);
    if (type === 'inline') rows.at(-1)?.push(spansOf(children ?? []));
  }
  const cellsIn = (line: string): number =>
    line
      .trimEnd()
      .replace(/^[\s>]*\|?|\|$/g, '')
      .split(/(?<!\\)\|/).length;
  // The parser drops cells beyond the header's.
  const ragged = lines.slice(2).some((line) => cellsIn(line) > (rows[0]?.length ?? 0));
  return ragged ? { kind: 'code', language: '', text: lines.join('\n') } : { kind: 'table', rows };
}

function spansOf(tokens: Token[]): Span[] {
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
