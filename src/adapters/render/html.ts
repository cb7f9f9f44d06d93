import type { CodeBlock, Dialect, Span } from './blocks.js';
import { alignedTable, lineBreaks, listPrefix, RULE, showsItsTarget } from './plain.js';

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

function escapeText(text: string): string {
  return text.replace(/[&<>]/g, (character) => ENTITIES[character] as string);
}

function tagged(tag: string, html: string, apply: boolean | undefined): string {
  return apply ? `<${tag}>${html}</${tag}>` : html;
}

/** Each span opens and closes its own tags, so they always nest. */
function styled(span: Span, linked: boolean, linkAttributes = ''): string {
  const text = escapeText(span.text);
  // Telegram allows no other formatting around code.
  const html =
    span.code && !linked
      ? `<code>${text}</code>`
      : tagged('b', tagged('i', tagged('s', text, span.strike), span.italic), span.bold);
  const href = span.href?.replace(/[&<>"]/g, (character) => ENTITIES[character] as string);
  return linked ? `<a href="${href}"${linkAttributes}>${html}</a>` : html;
}

function preformatted({ language, text }: CodeBlock): string {
  return `<pre><code${language && ` class="language-${language}"`}>${escapeText(text)}</code></pre>`;
}

/** Telegram's subset has no headings, lists or tables. It finds bare links by itself. */
export const telegramHtml: Dialect = {
  between: lineBreaks,
  block(block) {
    if (block.kind === 'code') return preformatted(block);
    if (block.kind === 'table') return `<pre>${escapeText(alignedTable(block))}</pre>`;
    if (block.kind === 'rule') return RULE;
    const spans = block.spans.map((span) =>
      styled({ ...span, bold: span.bold || block.heading }, !showsItsTarget(span)),
    );
    return tagged('blockquote', listPrefix(block) + spans.join(''), block.quoted);
  },
};

function browserSpans(spans: Span[]): string {
  return spans
    .map((span) => styled(span, span.href !== undefined, ' target="_blank" rel="noopener noreferrer"'))
    .join('');
}

/** For a browser. All text is escaped, links are http, https or mailto, and nothing is loaded from elsewhere. */
export const browserHtml: Dialect = {
  between: () => '',
  block(block) {
    if (block.kind === 'code') return preformatted(block);
    if (block.kind === 'rule') return '<hr>';
    if (block.kind === 'table') {
      const rows = block.rows.map((row, index) =>
        row.map((cell) => tagged(index === 0 ? 'th' : 'td', browserSpans(cell), true)),
      );
      return `<table>${rows.map((cells) => `<tr>${cells.join('')}</tr>`).join('')}</table>`;
    }
    const tag = block.heading ? 'h3' : 'p';
    const marker = block.marker ? `<span class="marker">${block.marker} </span>` : '';
    const indent = block.depth > 0 ? ` class="item depth-${block.depth}"` : '';
    return tagged('blockquote', `<${tag}${indent}>${marker}${browserSpans(block.spans)}</${tag}>`, block.quoted);
  },
};
