import { z } from 'zod';
import en from './locales/en.json' with { type: 'json' };
import zhCN from './locales/zh-CN.json' with { type: 'json' };

export type MessageKey = keyof typeof en;

/** One of the server's own messages, as Markdown. Wrap values from outside in `codeSpan`. */
export type Say = (key: MessageKey, values?: Record<string, string | number>) => string;

export const localeSchema = z.enum(['en', 'zh-CN']);
export type Locale = z.infer<typeof localeSchema>;

const LOCALES: Record<Locale, Record<MessageKey, string>> = { en, 'zh-CN': zhCN };

export function messagesIn(locale: Locale): Say {
  return (key, values = {}) => LOCALES[locale][key].replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}
