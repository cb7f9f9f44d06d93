import lark from '@larksuiteoapi/node-sdk';
import { z } from 'zod';
import { networkSendError, SendError } from '../../core/errors.js';
import { MINUTE, SECOND, withTimeout } from '../../core/time.js';
import { isRecord } from '../../core/values.js';
import type { FeishuConfig } from './schema.js';

const CALL_TIMEOUT_MS = 15 * SECOND;
const TOKEN_PATH = '/open-apis/auth/v3/tenant_access_token/internal';

const INVALID_TOKEN = [99991663, 99991664, 99991671];
const RATE_LIMITED = [99991400, 230020];
/** Too long, a card that cannot be built (such as too many tables), too many elements, malformed content. */
const BAD_CONTENT = [230025, 230099, 300305, 230001];
/** The bot is not in the chat, or not available to the person. */
const UNREACHABLE = [230002, 230013];
/** The same `uuid` is still being sent. */
const IN_PROGRESS = 230049;

const envelopeSchema = z.looseObject({ code: z.number(), msg: z.string().optional() });
const tokenSchema = z.object({ tenant_access_token: z.string(), expire: z.number() });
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

/** Calls the open API through the SDK. The token is kept here, because the SDK never drops one that was refused. */
export class FeishuClient {
  private readonly sdk: lark.Client;
  private token: { value: Promise<string>; renewAt: number } | undefined;

  constructor(private readonly config: FeishuConfig) {
    const { appId, appSecret, apiBase } = config;
    this.sdk = new lark.Client({ appId, appSecret, domain: apiBase, disableTokenCache: true, ...SILENT });
  }

  async call(method: string, path: string, data?: object, mayRenew = true): Promise<Envelope> {
    const token = this.currentToken();
    const headers = { Authorization: `Bearer ${await token}` };
    try {
      return await this.request(method, path, data, headers);
    } catch (error) {
      if (!(error instanceof FeishuError) || !INVALID_TOKEN.includes(error.code ?? 0) || !mayRenew) throw error;
      if (this.token?.value === token) this.token = undefined;
      return this.call(method, path, data, false);
    }
  }

  private currentToken(): Promise<string> {
    if (this.token && Date.now() < this.token.renewAt) return this.token.value;
    const credentials = { app_id: this.config.appId, app_secret: this.config.appSecret };
    const token = {
      renewAt: Number.POSITIVE_INFINITY,
      value: this.request('POST', TOKEN_PATH, credentials)
        .then((body) => {
          const { tenant_access_token, expire } = tokenSchema.parse(body);
          token.renewAt = Date.now() + expire * SECOND - 3 * MINUTE;
          return tenant_access_token;
        })
        .catch((error: Error) => {
          token.renewAt = 0;
          throw new SendError('retry', `no access token (check appId, appSecret and apiBase): ${error.message}`);
        }),
    };
    this.token = token;
    return token.value;
  }

  private async request(
    method: string,
    url: string,
    data?: object,
    headers?: Record<string, string>,
  ): Promise<Envelope> {
    const response = await withTimeout(CALL_TIMEOUT_MS, undefined, (signal) =>
      // `$return_headers` makes the SDK keep the headers, which say how long a rate limit lasts.
      this.sdk.request({ method, url, data, headers, signal, $return_headers: true } as never),
    ).catch((error) => {
      if (!isRecord(error?.response)) throw networkSendError(error);
      return error.response;
    });
    const body = envelopeSchema.safeParse(response.data).data;
    // The SDK resolves on HTTP 200 whatever the code.
    if (body?.code === 0) return body;
    throw classify(response.status ?? 200, body, Number(response.headers?.['x-ogw-ratelimit-reset']));
  }
}

function classify(status: number, body: Envelope | undefined, resetSeconds: number): FeishuError {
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
