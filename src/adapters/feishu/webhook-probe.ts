import { randomUUID } from 'node:crypto';
import { request } from 'undici';
import { describeError } from '../../core/errors.js';
import { sleep, withTimeout } from '../../core/time.js';
import type { FeishuConfig } from './schema.js';
import { signedHeaders } from './signature.js';

/** Feishu does not report failed deliveries, so the channel sends a URL check to its own public address. */
export async function probeWebhook(url: string, config: FeishuConfig, parent: AbortSignal): Promise<void> {
  const challenge = randomUUID();
  const body = JSON.stringify({ type: 'url_verification', challenge, token: config.verificationToken });
  const headers = {
    'content-type': 'application/json',
    ...(config.encryptKey && signedHeaders(body, config.encryptKey)),
  };
  try {
    await withTimeout(config.watchdog, parent, async (signal) => {
      const response = await request(url, { method: 'POST', headers, body, signal });
      for await (const chunk of response.body) if (chunk.includes(challenge)) return;
      throw new Error(`HTTP ${response.statusCode}, without this channel's answer`);
    });
  } catch (error) {
    throw new Error(`the webhook cannot be reached at its url: ${describeError(error)}`);
  }
}

/** Rejects when a probe fails, and resolves when the signal aborts. */
export async function watchWebhook(url: string, config: FeishuConfig, signal: AbortSignal): Promise<void> {
  for (await sleep(config.watchdog, signal); !signal.aborted; await sleep(config.watchdog, signal)) {
    await probeWebhook(url, config, signal);
  }
}
