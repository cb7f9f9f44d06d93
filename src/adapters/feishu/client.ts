import lark from '@larksuiteoapi/node-sdk';
import type { z } from 'zod';
import type { AccessToken } from '../../core/access-token.js';
import type { AdapterContext } from '../../core/adapter.js';
import { describeError, FileTooLarge, networkSendError, SendError } from '../../core/errors.js';
import type { DownloadLimits } from '../../core/message.js';
import { MINUTE, SECOND, withTimeout } from '../../core/time.js';
import { isRecord, parseJson } from '../../core/values.js';
import { envelopeSchema, INVALID_TOKEN, tenantToken } from '../../text/feishu-token.js';
import { checkResponse, MAX_RESPONSE_BYTES, responseRefusal } from '../shared/input-limits.js';
import type { FeishuConfig } from './schema.js';

const CALL_TIMEOUT_MS = 15 * SECOND;
const TRANSFER_TIMEOUT_MS = 2 * MINUTE;
export const MESSAGES = '/open-apis/im/v1/messages';

const RATE_LIMITED = [99991400, 230020];
/** Too long, a card that cannot be built (such as too many tables), too many elements, malformed content. */
const BAD_CONTENT = [230025, 230099, 300305, 230001];
/** The bot is not in the chat, or not available to the person. */
const UNREACHABLE = [230002, 230013];
/** The same `uuid` is still being sent. */
const IN_PROGRESS = 230049;

type Envelope = z.infer<typeof envelopeSchema>;

export class FeishuError extends SendError {
  constructor(
    readonly code: number | undefined,
    ...cause: ConstructorParameters<typeof SendError>
  ) {
    super(...cause);
  }
}

/** The SDK's own log prints whole requests, bearer token included. Failures reach us as errors instead. */
export const SILENT = {
  loggerLevel: lark.LoggerLevel.error,
  logger: { error() {}, warn() {}, info() {}, debug() {}, trace() {} },
};

/** For axios, which the SDK passes these on to. */
export const RESPONSE_LIMITS = {
  maxContentLength: MAX_RESPONSE_BYTES,
  transformResponse: (body: unknown): unknown => (typeof body === 'string' ? parseJson(checkResponse(body)) : body),
};

export function isTooLarge(error: unknown): boolean {
  return /maxContentLength/.test(describeError(error));
}

interface Call {
  method: string;
  url: string;
  data?: object;
  signal?: AbortSignal;
  timeoutMs?: number;
  /** Passed through the SDK to axios. */
  transfer?: object;
  /** For a download, in place of the limit on a response. */
  maxFileBytes?: number;
}

interface Answer {
  /** Absent for a 2xx. */
  status?: number;
  headers?: Record<string, string>;
  data: unknown;
}

/** Calls the open API through the SDK. The token is kept here, because the SDK never drops one that was refused. */
export class FeishuClient {
  private readonly sdk: lark.Client;
  private readonly token: AccessToken;

  constructor({ appId, appSecret, apiBase }: FeishuConfig, conceal: AdapterContext['conceal']) {
    this.sdk = new lark.Client({ appId, appSecret, domain: apiBase, disableTokenCache: true, ...SILENT });
    this.token = tenantToken(
      { appId, appSecret },
      async (url, data) => envelopeOf(await this.request({ method: 'POST', url, data })),
      conceal,
    );
  }

  call(method: string, url: string, data?: object, signal?: AbortSignal): Promise<Envelope> {
    return this.token.use(async (token) => envelopeOf(await this.request({ method, url, data, signal }, token)));
  }

  upload(url: string, form: FormData): Promise<Envelope> {
    // The SDK copies `data` into a plain object, which empties a form.
    const transfer = { transformRequest: () => form };
    return this.token.use(async (token) =>
      envelopeOf(await this.request({ method: 'POST', url, transfer, timeoutMs: TRANSFER_TIMEOUT_MS }, token)),
    );
  }

  download(url: string, { maxBytes, signal }: DownloadLimits): Promise<Uint8Array> {
    const transfer = { responseType: 'arraybuffer' };
    return this.token.use(async (token) => {
      const call = { method: 'GET', url, signal, transfer, timeoutMs: TRANSFER_TIMEOUT_MS };
      const answer = await this.request({ ...call, maxFileBytes: maxBytes }, token);
      const bytes = answer.data as Buffer;
      if (answer.status === undefined) return bytes;
      throw refusalOf({ ...answer, data: parseJson(bytes.toString()) });
    });
  }

  private request(
    { signal, timeoutMs = CALL_TIMEOUT_MS, transfer, maxFileBytes, ...call }: Call,
    token?: string,
  ): Promise<Answer> {
    const limits = maxFileBytes === undefined ? RESPONSE_LIMITS : { maxContentLength: maxFileBytes };
    const headers = token === undefined ? undefined : { Authorization: `Bearer ${token}` };
    return withTimeout(timeoutMs, signal, (signal) =>
      // `$return_headers` makes the SDK keep the headers, which say how long a rate limit lasts.
      this.sdk.request({ ...call, ...limits, ...transfer, headers, signal, $return_headers: true } as never),
    ).catch((error) => {
      if (isTooLarge(error))
        throw maxFileBytes === undefined ? networkSendError(responseRefusal()) : new FileTooLarge(maxFileBytes);
      if (!isRecord(error?.response)) throw networkSendError(error);
      return error.response;
    });
  }
}

/** The SDK resolves on HTTP 200 whatever the code. */
function envelopeOf(answer: Answer): Envelope {
  const body = envelopeSchema.safeParse(answer.data).data;
  if (body?.code === 0) return body;
  throw refusalOf(answer);
}

function refusalOf({ status = 200, headers, data }: Answer): FeishuError {
  const body = envelopeSchema.safeParse(data).data;
  const resetSeconds = Number(headers?.['x-ogw-ratelimit-reset']);
  const code = body?.code;
  const message = body ? `Feishu error ${code}: ${body.msg}` : `HTTP ${status} without a Feishu answer`;
  const is = (codes: number[]): boolean => codes.includes(code ?? 0);
  if (status === 429 || is(RATE_LIMITED))
    return new FeishuError(code, 'retry-after', message, (resetSeconds || 1) * SECOND);
  if (is(BAD_CONTENT)) return new FeishuError(code, 'bad-markup', message);
  if (is(UNREACHABLE)) return new FeishuError(code, 'unreachable', message);
  const passing = status >= 500 || !body || is([...INVALID_TOKEN, IN_PROGRESS]);
  return new FeishuError(code, passing ? 'retry' : 'permanent', message);
}
