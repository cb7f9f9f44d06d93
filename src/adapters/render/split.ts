import { clip } from '../../core/values.js';
import type { Block, CodeBlock, Span, TableBlock, TextBlock } from './blocks.js';
import { cutPoint, largestFitting } from './cut.js';
import { plainSpans, showsItsTarget } from './plain.js';

/** Whether a block fits in a message of its own. */
export type Fits = (block: Block) => boolean;

/** Divides a block into blocks that each fit. None holds more than `limit` characters, which bounds the search. */
export function splitBlock(block: Block, fits: Fits, limit: number): Block[] {
  if (block.kind === 'rule' || fits(block)) return [block];
  if (block.kind === 'table') return splitTable(block, fits, limit);
  return block.kind === 'code' ? splitCode(block, fits, limit) : splitText(block, fits, limit);
}

function splitCode(block: CodeBlock, fits: Fits, limit: number): Block[] {
  return divide(block.text, limit, fits, (from, to) => ({
    ...block,
    text: block.text.slice(from, to).replace(/\n$/, ''),
  }));
}

function splitText(block: TextBlock, fits: Fits, limit: number): Block[] {
  // A link whose address leaves no room for its label becomes text, which can be divided.
  const spans = block.spans.map((span) =>
    span.href === undefined ||
    span.href.length < limit / 32 ||
    fits({ ...block, spans: [{ ...span, text: '#'.repeat(16) }] })
      ? span
      : { ...span, href: undefined, text: plainSpans([span]) },
  );
  const text = spans.map((span) => span.text).join('');
  return divide(text, limit, fits, (from, to) => {
    const piece = text.slice(from, to);
    const [start, end] = [to - piece.trimStart().length, from + piece.trimEnd().length];
    return { ...block, spans: sliceSpans(spans, start, end), marker: from === 0 ? block.marker : undefined };
  });
}

function divide(text: string, limit: number, fits: Fits, slice: (from: number, to: number) => Block): Block[] {
  const pieces: Block[] = [];
  for (let from = 0; from < text.length; ) {
    const rest = text.slice(from, from + limit + 256);
    let length = largestFitting(Math.min(rest.length, limit), (count) => fits(slice(from, from + count)));
    const character = String.fromCodePoint(rest.codePointAt(0) ?? 0).length;
    const cutAt = (max: number): number => cutPoint(rest, max) || Math.max(character, clip(rest, max).length);
    length = cutAt(length);
    // Escaping can make a shorter piece longer, since it depends on what comes next.
    while (length > character && !fits(slice(from, from + length))) length = cutAt(length - 1);
    if (rest.slice(0, length).trim() !== '') pieces.push(slice(from, from + length));
    from += length;
  }
  return pieces;
}

function sliceSpans(spans: Span[], from: number, to: number): Span[] {
  const sliced: Span[] = [];
  let offset = 0;
  for (const span of spans) {
    if (offset >= to) break;
    const text = span.text.slice(Math.max(0, from - offset), to - offset);
    offset += span.text.length;
    // Half of a bare address is no link.
    if (text) sliced.push({ ...span, text, href: showsItsTarget(span) && text !== span.text ? undefined : span.href });
  }
  return sliced;
}

/** Each piece repeats the header. A row too long for that becomes "heading: value" lines. */
function splitTable(block: TableBlock, fits: Fits, limit: number): Block[] {
  const [header = [], ...rows] = block.rows;
  const asText = (spans: Span[]): Block[] => splitBlock({ ...block, kind: 'text', spans }, fits, limit);
  if (rows.length === 0) return asText(header.flatMap((cell) => [...cell, { text: '\n' }]));
  const pieces: Block[] = [];
  for (let from = 0; from < rows.length; ) {
    const table = (count: number): Block => ({ ...block, rows: [header, ...rows.slice(from, from + count)] });
    const count = largestFitting(Math.min(rows.length - from, Math.ceil(limit / 4)), (tried) => fits(table(tried)));
    const labelled = (row: Span[][]): Span[] =>
      row.flatMap((cell, column) => [...(header[column] ?? []), { text: ': ' }, ...cell, { text: '\n' }]);
    pieces.push(...(count > 0 ? [table(count)] : asText(labelled(rows[from] ?? []))));
    from += Math.max(count, 1);
  }
  return pieces;
}
