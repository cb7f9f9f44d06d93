import lark from '@larksuiteoapi/node-sdk';
import { SECOND } from '../../core/time.js';
import { SILENT } from './client.js';
import type { FeishuConfig } from './schema.js';

const CHECK_EVERY_MS = 250;

/**
 * Resolves once connected, and stays so until the signal aborts. The SDK's own reconnection is off: it can wait
 * minutes between tries, and gives up for good on some errors.
 */
export function connect(
  { appId, appSecret, apiBase, watchdog }: FeishuConfig,
  eventDispatcher: lark.EventDispatcher,
  signal: AbortSignal,
  lost: (cause: unknown) => void,
): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    let check: NodeJS.Timeout | undefined;
    const client = new lark.WSClient({
      appId,
      appSecret,
      domain: apiBase,
      autoReconnect: false,
      handshakeTimeoutMs: watchdog,
      wsConfig: { pingTimeout: watchdog / SECOND },
      onError: (error) => reject(new Error(`${error.message} (is the app set to receive through a long connection?)`)),
      onReady: () => {
        check = setInterval(() => {
          if (client.getConnectionStatus().state !== 'connected')
            lost(new Error('the long connection closed or went silent'));
        }, CHECK_EVERY_MS);
        resolve();
      },
      ...SILENT,
    });
    signal.addEventListener('abort', () => {
      clearInterval(check);
      client.close({ force: true });
    });
    client.start({ eventDispatcher }).catch(reject);
  });
}
