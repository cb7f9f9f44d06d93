import type { z } from 'zod';
import { below, type ConfigCheck } from '../config/check.js';
import type { Adapter, AdapterContext } from '../core/adapter.js';
import type { Locale } from '../text/messages.js';
import { checkFeishu, feishuSchema } from './feishu/schema.js';
import { checkTelegram, telegramSchema } from './telegram/schema.js';
import { webSchema } from './web/schema.js';

export const adapterSchemas = [telegramSchema, feishuSchema, webSchema] as const;

type AdapterSchema = (typeof adapterSchemas)[number];
export type AdapterConfig = z.infer<AdapterSchema>;

/** An adapter and its SDK are loaded only when a channel uses them. */
export async function createAdapter(config: AdapterConfig, context: AdapterContext, locale: Locale): Promise<Adapter> {
  switch (config.type) {
    case 'telegram':
      return (await import('./telegram/adapter.js')).createTelegramAdapter(config, context);
    case 'feishu':
      return (await import('./feishu/adapter.js')).createFeishuAdapter(config, context);
    case 'web':
      return (await import('./web/adapter.js')).createWebAdapter(config, context, locale);
  }
}

export const checkAdapters: ConfigCheck<{ channels: Record<string, z.input<AdapterSchema>> }> = (config, reportAt) => {
  for (const [name, channel] of Object.entries(config.channels ?? {})) {
    const report = below(reportAt, 'channels', name);
    if (channel.type === 'telegram') checkTelegram(channel, report);
    if (channel.type === 'feishu') checkFeishu(channel, report);
  }
};
