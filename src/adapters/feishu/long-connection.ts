import lark from '@larksuiteoapi/node-sdk';
import { describeError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { SECOND } from '../../core/time.js';
import { excessOfParsed, frameRefusal, overSize, responseRefusal } from '../shared/input-limits.js';
import { isTooLarge, RESPONSE_LIMITS, SILENT } from './client.js';
import type { FeishuConfig } from './schema.js';
import { LimitingAgent, MAX_EVENT_BYTES } from './socket-limit.js';

const CHECK_EVERY_MS = 250;

/**
 * Resolves once connected, and stays so until the signal aborts. The SDK's own reconnection is off: it can wait
 * minutes between tries, and gives up for good on some errors.
 */
export function connect(
  { appId, appSecret, apiBase, watchdog }: FeishuConfig,
  dispatcher: lark.EventDispatcher,
  log: Logger,
  signal: AbortSignal,
  lost: (cause: unknown) => void,
): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    let check: NodeJS.Timeout | undefined;
    const fail = (error: unknown): void =>
      reject(new Error(`${describeError(error)} (is the app set to receive through a long connection?)`));
    const agent = new LimitingAgent(() => lost(new Error(frameRefusal(overSize(MAX_EVENT_BYTES)))));
    const invoke: lark.EventDispatcher['invoke'] = async (event, options) => {
      agent.countAnew();
      const excess = excessOfParsed(event, MAX_EVENT_BYTES);
      // It is acknowledged, since it would be no better the next time.
      return excess ? log.error({}, frameRefusal(excess)) : dispatcher.invoke(event, options);
    };
    // The SDK asks for the socket's address with this, and would keep the reason for a failure to itself.
    const request = (call: object): Promise<unknown> =>
      lark.defaultHttpInstance.request({ ...call, ...RESPONSE_LIMITS }).catch((error) => {
        fail(isTooLarge(error) ? responseRefusal() : error);
        throw error;
      });
    const client = new lark.WSClient({
      appId,
      appSecret,
      domain: apiBase,
      agent,
      httpInstance: { request } as lark.HttpInstance,
      autoReconnect: false,
      handshakeTimeoutMs: watchdog,
      wsConfig: { pingTimeout: watchdog / SECOND },
      onError: fail,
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
    client.start({ eventDispatcher: { invoke } as lark.EventDispatcher }).catch(reject);
  });
}
