import markdownIt, { type MarkdownIt, type Token } from 'markdown-it';
import cjkFriendly from 'markdown-it-cjk-friendly';
import { type Block, BULLET, type Span } from './blocks.js';
import { literalText } from './literal-text.js';
import { spansOf } from './spans.js';

/** The parser drops what is nested too deeply, so such text is shown as it was written instead. */
const MAX_LEVEL = 40;
const MAX_DEPTH = 6;
const MAX_TABLE_CELLS = 200_000;

/** Raw HTML and link definitions are kept, as text, because a chat has nowhere else to show them. */
function newParser(): MarkdownIt {
  const parser = markdownIt({ html: true, maxNesting: MAX_LEVEL + 10 });
  parser.normalizeLinkText = (text) => text;
  return parser
    .use(cjkFriendly as never)
    .use(literalText)
    .disable('strip_references');
}
const parser = newParser();
const parserWithoutTables = newParser().disable('table');

/** The parser pads every row to the header's width, so a short text can stand for millions of cells. */
function tablesAreAffordable(markdown: string): boolean {
  if (!markdown.includes('|')) return true;
  const lines = markdown.split('\n');
  return lines.every((line) => line.split('|').length * lines.length <= MAX_TABLE_CELLS);
}

export function literalBlocks(text: string): Block[] {
  return [{ kind: 'text', spans: [{ text: text.trim() }], quoted: false, depth: 0, tight: false }];
}

interface List {
  first?: number;
  /** How many items have repeated the first one's number, or undefined once one has not. */
  repeats?: number;
}

/** Numbers stay as written, except where the writer numbers every item the same. */
function nextNumber(list: List, written: number): number {
  list.first ??= written;
  list.repeats = written === list.first && list.repeats !== undefined ? list.repeats + 1 : undefined;
  return written + (list.repeats ?? 0);
}

export function parseBlocks(markdown: string): Block[] {
  const tokens = (tablesAreAffordable(markdown) ? parser : parserWithoutTables).parse(markdown, {});
  if (tokens.some(({ level }) => level > MAX_LEVEL)) return literalBlocks(markdown);
  const blocks: Block[] = [];
  const lists: List[] = [];
  let quotes = 0;
  let marker: string | undefined;
  let listStarts = false;

  let lines: string[] | undefined;
  const sourceLines = ({ map }: Token): string[] => {
    lines ??= markdown.split(/\r\n?|\n/);
    return lines.slice(...(map ?? [0, 0]));
  };
  const place = (): Pick<Block, 'quoted' | 'depth' | 'tight'> => {
    const tight = lists.length > 0 && !listStarts && blocks.at(-1)?.kind === 'text';
    listStarts = false;
    return { quoted: quotes > 0, depth: Math.min(lists.length, MAX_DEPTH), tight };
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
        listStarts = lists.push({ repeats: -1 }) === 1;
        break;
      case 'bullet_list_close':
      case 'ordered_list_close':
        lists.pop();
        break;
      case 'list_item_open':
        marker = token.info ? `${nextNumber(lists.at(-1) as List, Number(token.info))}.` : BULLET;
        break;
      case 'list_item_close':
        addText([]);
        break;
      case 'inline':
        addText(spansOf(token.children ?? []), tokens[index - 1]?.type === 'heading_open');
        break;
      case 'fence':
      case 'code_block': {
        const { caption, ...code } = codeOf(token);
        addText([{ text: caption }]);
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

/** Whatever follows a fence's language, such as a file name, is shown above the code. */
function codeOf({ info, content }: Token): { language: string; caption: string; text: string } {
  const label = info.trim();
  const text = content.trimEnd();
  const language = (text !== '' && /^[\w+#.-]{1,20}(?=$|:|\s*\{|\s+\w+=)/.exec(label)?.[0]) || '';
  return { language, caption: label.slice(language.length).replace(/^[:\s]+/, ''), text };
}

function tableOf(
  tokens: Token[],
  lines: string[],
): { kind: 'table'; rows: Span[][][] } | { kind: 'code'; language: ''; text: string } {
  const rows: Span[][][] = [];
  for (const { type, children } of tokens) {
    if (type === 'tr_open') rows.push([]);
    if (type === 'inline') rows.at(-1)?.push(spansOf(children ?? [], true));
  }
  const cellsIn = (line: string): number =>
    line
      .trimEnd()
      .replace(/^[\s>]*\|?|\|$/g, '')
      .split(/(?<!\\)\|/).length;
  // The parser drops cells beyond the header's, and rows far short of it are mostly padding.
  const [columns, counts] = [rows[0]?.length ?? 0, lines.slice(2).map(cellsIn)];
  const written = counts.reduce((sum, count) => sum + count, 0);
  const ragged = counts.some((count) => count > columns) || written * 3 < counts.length * columns;
  return ragged ? { kind: 'code', language: '', text: lines.join('\n') } : { kind: 'table', rows };
}
