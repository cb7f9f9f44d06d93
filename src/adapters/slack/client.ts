import { type Logger, LogLevel, webApi } from '@slack/bolt';
import { SendError } from '../../core/errors.js';
import { SECOND, withTimeout } from '../../core/time.js';
import { type FileSource, isTrusted, limitedFetch } from '../shared/http.js';
import { toSendError } from './errors.js';
import type { SlackConfig } from './schema.js';
import { Tiers } from './tiers.js';

const CALL_TIMEOUT_MS = 15 * SECOND;
const DOMAINS = ['slack.com', 'slack-files.com', 'slack-edge.com', 'slack-gov.com'];

/** The SDK's own log prints whole messages. Failures reach us as errors instead. */
export const SILENT: Logger = {
  debug() {},
  info() {},
  warn() {},
  error() {},
  setLevel() {},
  setName() {},
  getLevel: () => LogLevel.ERROR,
};

export interface CallOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
  tokenKey?: 'token' | 'appToken';
}

/** Calls the Web API through the SDK, with its retries off. */
export class SlackClient {
  readonly tiers = new Tiers();
  /** The only places that get a token, whatever address an event or an answer names. */
  readonly hosts: FileSource;

  constructor(private readonly config: SlackConfig) {
    this.hosts = { apiBase: config.apiBase, domains: DOMAINS };
  }

  async call(
    method: string,
    payload: Record<string, unknown>,
    { signal, timeoutMs = CALL_TIMEOUT_MS, tokenKey = 'token' }: CallOptions = {},
  ): Promise<webApi.WebAPICallResult> {
    const bannedMs = this.tiers.bannedMs(method);
    if (bannedMs > 0) throw new SendError('retry-after', `${method}: rate limited`, bannedMs);
    this.tiers.count(method);
    try {
      // A client for each call, because the SDK takes no signal.
      return await withTimeout(timeoutMs, signal, (signal) =>
        new webApi.WebClient(this.config[tokenKey], this.sdkOptions(signal)).apiCall(method, payload),
      );
    } catch (failure) {
      const error = toSendError(failure, method, tokenKey);
      if (error.kind === 'retry-after') this.tiers.ban(method, error.retryAfterMs);
      throw error;
    }
  }

  sdkOptions(signal: AbortSignal): webApi.WebClientOptions {
    return {
      slackApiUrl: `${this.config.apiBase}/api/`,
      logger: SILENT,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      fetch: async (url, init) => limitedFetch(this.trusted(url), { ...init, signal }),
    };
  }

  trusted(address: string | URL): URL {
    const url = new URL(address);
    if (!isTrusted(url, this.hosts)) throw new SendError('permanent', `${url.host} is not one of Slack's hosts`);
    return url;
  }
}
