import { codeBlock, codeSpan } from '../../core/values.js';
import { BULLET, type Dialect, type Span } from './blocks.js';
import { listPrefix, quoteLines } from './plain.js';

/** Leading ASCII spaces would be dropped, or read as code. */
const INDENT = '\u2003';
const INLINE_MARKUP = /[<*`~\\]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w*(?:;|$))|\](?=[(:]|$)/gu;
const LINE_MARKUP = /(?<=^|\n)[ \t]*(?:[#>+=|:-]|\d+[.)](?=\s|$))|(?<=^|\n)[ \t]+/g;

/** Feishu's documented escape is the numeric entity. Escaping `<` also keeps `<at id=all>` from pinging anyone. */
function entity(character: string): string {
  return `&#${character.codePointAt(0)};`;
}

function escapeText(text: string, more?: RegExp): string {
  const escaped = text.replace(INLINE_MARKUP, entity).replace(/\r/g, entity);
  return more ? escaped.replace(more, entity) : escaped;
}

function emphasis({ bold, italic, strike }: Span): string {
  return strike ? '~~' : (bold ? '**' : '') + (italic ? '*' : '');
}

/** Where two runs of markers would touch and be misread, the second loses its style and keeps its text. */
function inline(spans: Span[], more?: RegExp): string {
  let out = '';
  for (const span of spans) {
    const touches = /[*~`]$/.test(out);
    if (span.href) {
      const target = span.href.replace(/[()|]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
      const label = escapeText(span.text).replace(/[[\]|\n]/g, entity);
      out = `${out.replace(/!$/, entity)}[${label}](${target.replace(/&(?=#?\w+;)/g, '&amp;')})`;
    } else if (span.code && !touches && !(more && span.text.includes('|')) && span.text.trim() !== '') {
      out += codeSpan(span.text);
    } else {
      // Markers count only next to letters, so punctuation and spaces stay outside them.
      const start = span.text.search(/[\p{L}\p{N}]/u);
      const end = start + (/^.*[\p{L}\p{N}]/su.exec(span.text.slice(start))?.[0].length ?? 0);
      const marker = start === -1 || (touches && start === 0) ? '' : emphasis(span);
      const pieces = marker
        ? [span.text.slice(0, start), span.text.slice(start, end), span.text.slice(end)]
        : [span.text];
      out += pieces.map((piece) => escapeText(piece, more)).join(marker);
    }
  }
  return out;
}

function withoutBlockSyntax(markdown: string): string {
  return markdown.replace(LINE_MARKUP, (start) => {
    const mark = start.trimStart();
    return mark && mark.slice(0, -1) + entity(mark.slice(-1));
  });
}

/** The Markdown of a card with schema 2.0. */
export const feishuMarkdown: Dialect = {
  // Reported as three or five; a card over the limit is refused whole.
  maxTables: 3,
  between: (previous, next) => (next.tight && previous.quoted === next.quoted ? '\n' : '\n\n'),
  block(block) {
    if (block.kind === 'code') return codeBlock(block.text, block.language);
    if (block.kind === 'rule') return '---';
    if (block.kind === 'table') {
      const [header = [], ...body] = block.rows.map((row) => row.map((cell) => inline(cell, /[|\n]/g)));
      return [header, header.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
    }
    // A heading in a card is far too large for a chat.
    const text = withoutBlockSyntax(
      inline(block.heading ? block.spans.map((span) => ({ ...span, bold: true })) : block.spans),
    );
    const prefix = block.depth === 1 && block.marker === BULLET && text ? '- ' : listPrefix(block, INDENT);
    return quoteLines(prefix + text, block);
  },
};
