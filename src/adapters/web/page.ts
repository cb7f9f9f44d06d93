import { readFileSync } from 'node:fs';
import type { ChannelResponse } from '../../core/adapter.js';
import { type Locale, messagesIn } from '../../text/messages.js';
import { compileTemplate } from '../../text/template.js';

const ASSETS = new URL('../../../assets/web/', import.meta.url);
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'";

/** The page and its files, by path. */
export function pageFiles(channel: string, title: string, locale: Locale): Map<string, ChannelResponse> {
  const read = (name: string): string => readFileSync(new URL(name, ASSETS), 'utf8');
  const file = (type: string, body: string): ChannelResponse => ({
    status: 200,
    headers: {
      'content-type': `${type}; charset=utf-8`,
      'content-security-policy': POLICY,
      'cache-control': 'no-cache',
    },
    body,
  });
  const say = messagesIn(locale);
  const words = (['placeholder', 'send', 'offline', 'typing', 'notSent'] as const).map((key) => [
    key,
    say(`web.${key}`),
  ]);
  const html = compileTemplate(read('page.liquid'))({
    base: `/channels/${encodeURIComponent(channel)}`,
    title,
    locale,
    ...Object.fromEntries(words),
  });
  return new Map([
    ['/', file('text/html', html)],
    ['/chat.js', file('text/javascript', read('chat.js'))],
    ['/chat.css', file('text/css', read('chat.css'))],
  ]);
}
