import { messagingApi } from '@line/bot-sdk';
import { z } from 'zod';
import { networkSendError, SendError, type SendFailure } from '../../core/errors.js';
import { SECOND, withTimeout } from '../../core/time.js';
import { clip, parseJson } from '../../core/values.js';
import { limitedFetch } from '../shared/http.js';
import type { LineConfig } from './schema.js';

const CALL_TIMEOUT_MS = 15 * SECOND;

export type CallLine = <T>(
  request: (api: messagingApi.MessagingApiClient) => Promise<T>,
  options?: { signal?: AbortSignal; timeoutMs?: number },
) => Promise<T>;

/** LINE answered, with an error. */
export class LineRefusal extends SendError {
  constructor(
    kind: SendFailure,
    message: string,
    readonly status: number,
    readonly body: unknown,
    retryAfterMs?: number,
  ) {
    super(kind, message, retryAfterMs);
  }
}

const errorSchema = z.object({
  message: z.string(),
  details: z.array(z.object({ property: z.string().optional(), message: z.string().optional() })).catch([]),
});

export function lineClient(config: LineConfig): CallLine {
  return async (request, { signal, timeoutMs = CALL_TIMEOUT_MS } = {}) => {
    try {
      return await withTimeout(timeoutMs, signal, (signal) => request(limitedApi(config, signal)));
    } catch (error) {
      // `fetch` keeps the reason in `cause`.
      throw networkSendError((error instanceof TypeError && error.cause) || error);
    }
  };
}

/**
 * The SDK reads a response of any size, and has no option for another way to fetch. The `httpClient` that is replaced
 * here is private, so package.json holds the SDK at one version.
 */
function limitedApi({ token, apiBase }: LineConfig, signal: AbortSignal): messagingApi.MessagingApiClient {
  const send = async (
    path: string,
    init: { method?: string; body?: string; headers?: object } = {},
  ): Promise<Response> => {
    const headers = { ...init.headers, authorization: `Bearer ${token}` };
    const response = await limitedFetch(new URL(path, apiBase), { ...init, headers, signal });
    if (!response.ok) throw classify(response, await response.text());
    return response;
  };
  // Only what the calls in use need: none has a query, or another method.
  const httpClient = {
    get: (path: string) => send(path),
    post: (path: string, json: unknown, { headers }: { headers?: object } = {}) =>
      send(path, {
        method: 'POST',
        body: JSON.stringify(json),
        headers: { 'content-type': 'application/json', ...headers },
      }),
  };
  const api = new messagingApi.MessagingApiClient({ channelAccessToken: token, baseURL: apiBase });
  Object.assign(api, { httpClient });
  return api;
}

function classify({ status, statusText, headers }: Response, text: string): LineRefusal {
  const body = parseJson(text);
  const { message = statusText, details = [] } = errorSchema.safeParse(body).data ?? {};
  const reason = clip([message, ...details.map((detail) => `${detail.property}: ${detail.message}`)].join('; '), 500);
  const refusal = (kind: SendFailure, hint?: string, retryAfterMs?: number): LineRefusal =>
    new LineRefusal(kind, `${status}: ${reason}${hint ? ` (${hint})` : ''}`, status, body, retryAfterMs);

  // Retries would hold up the replies behind it, which cost nothing, and an apology would need a push too.
  if (status === 429 && /monthly limit/i.test(message))
    return refusal('unreachable', "this month's push messages are used up; raise the plan's limit, then resend");
  if (status === 429) return refusal('retry-after', undefined, (Number(headers.get('retry-after')) || 1) * SECOND);
  // These are retried, because a reload can correct them.
  if (status === 401) return refusal('retry', 'check token');
  if (status === 404) return refusal('retry', 'check apiBase');
  if (status === 400 && /failed to send messages/i.test(message))
    return refusal('unreachable', 'the chat is gone, or the bot has left it');
  return refusal(status < 500 && status !== 408 ? 'permanent' : 'retry');
}
