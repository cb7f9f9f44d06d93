import { Parser } from 'htmlparser2';
import markdownIt from 'markdown-it';

const TELEGRAM_TAG = /^<(?:(b|i|u|s|code|pre|blockquote)|(a) href="[^"<>]+"|(code) class="language-[^"<>]+")>/;
const ENTITIES = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"' };

/** What Telegram would show. Throws on anything outside its HTML subset. */
export function readTelegramHtml(html) {
  const open = [];
  let text = '';
  for (const [token] of html.matchAll(/<[^<>]*>|&\w+;|[^<>&]+|./gs)) {
    const tag = TELEGRAM_TAG.exec(token)?.slice(1).find(Boolean);
    if (tag && (open.includes(tag) || open.includes('code'))) throw new Error(`${token} cannot be nested`);
    if (tag) open.push(tag);
    else if (token === `</${open.at(-1)}>`) open.pop();
    else if (/^[<>&]/.test(token) && !ENTITIES[token]) throw new Error(`unexpected ${token}`);
    else text += ENTITIES[token] ?? token;
  }
  if (open.length > 0) throw new Error(`unclosed <${open.at(-1)}>`);
  return text;
}

export function readHtml(html, onTag = (_name, _attributes) => {}) {
  let text = '';
  const parser = new Parser({
    onopentag: onTag,
    ontext: (more) => {
      text += more;
    },
  });
  parser.end(html);
  return text;
}

const commonMark = markdownIt({ html: true });

/** What a Feishu card would show. Throws on raw tags, such as mentions, on images, and on a fence left open. */
export function readCardMarkdown(markdown) {
  const tokens = commonMark.parse(`${markdown}\n\nEND`, {});
  const types = tokens.flatMap((token) => [token, ...(token.children ?? [])]).map(({ type }) => type);
  const forbidden = types.find((type) => /^(html_|image|code_block|heading)/.test(type));
  if (forbidden) throw new Error(`the card holds ${forbidden}`);
  if (tokens.at(-2)?.content !== 'END') throw new Error('a block is left open');
  return {
    text: readHtml(commonMark.render(markdown)).trim(),
    tables: types.filter((type) => type === 'table_open').length,
  };
}
