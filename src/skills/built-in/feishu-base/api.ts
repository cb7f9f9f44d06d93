import type { z } from 'zod';
import type { AccessToken } from '../../../core/access-token.js';
import { SendError } from '../../../core/errors.js';
import { backoff, SECOND, sleep } from '../../../core/time.js';
import { parseJson } from '../../../core/values.js';
import { envelopeSchema, tenantToken } from '../../../text/feishu-token.js';
import { exchange, type HttpRequest, readText } from '../../http/exchange.js';
import { SkillFailure, type SkillHost } from '../../skill.js';
import { excerpt } from '../vendor.js';
import type { FeishuBaseConfig } from './schema.js';

const MAX_TRIES = 3;
/** Too many requests, or another write to the table. Nothing was done. */
const BUSY = [99991400, 1254112, 1254290, 1254291];
/** An inner failure, a wait that ran out, or a request seen before. Every 1255xxx is an inner failure too. */
const INCONCLUSIVE = [1254002, 1254607, 1254608];
const HINTS: [number[], string][] = [
  [[1254003, 1254040, 91402], 'check baseId'],
  [[1254004, 1254041], 'check tableId'],
  [
    [1254302, 1254304, 91403],
    'add the app to the Base, with the right to edit, or to manage under advanced permissions',
  ],
  [[99991672], 'give the app the scope bitable:app, and publish it'],
];

class Refusal extends SkillFailure {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

export interface ApiCall {
  method: HttpRequest['method'];
  /** Below the Base's own. */
  path: string;
  query?: Record<string, string | number | undefined>;
  body?: object;
  signal?: AbortSignal;
}

/** Calls the API of one Base. It rejects with a `SkillFailure` only where nothing can have been changed. */
export class BaseApi {
  private readonly token: AccessToken;

  constructor(
    private readonly config: FeishuBaseConfig,
    conceal: SkillHost['conceal'],
  ) {
    this.token = tenantToken(config, (path, body) => this.request({ method: 'POST', path, body }), conceal);
  }

  async call<T>(call: ApiCall, schema: z.ZodType<T>): Promise<T> {
    const path = `/open-apis/bitable/v1/apps/${this.config.baseId}${call.path}`;
    for (let tries = 1; ; tries++) {
      try {
        const answer = await this.token.use((token) => this.request({ ...call, path }, token));
        const { data, error } = schema.safeParse(answer.data);
        if (error) throw new Error(`Feishu's answer has an unexpected ${error.issues[0]?.path.join('.') || 'form'}`);
        return data;
      } catch (error) {
        // No token could be had.
        if (error instanceof SendError) throw new SkillFailure(error.message);
        if (!(error instanceof Refusal && BUSY.includes(error.code)) || tries === MAX_TRIES) throw error;
        await sleep(backoff(tries, 400, 2 * SECOND), call.signal);
      }
    }
  }

  private request(
    { method, path, query = {}, body, signal }: ApiCall,
    token?: string,
  ): Promise<Record<string, unknown>> {
    const url = new URL(`${this.config.apiBase}${path}`);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, String(value));
    const headers = {
      'content-type': 'application/json; charset=utf-8',
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const request = { method, url, headers, body: body && JSON.stringify(body) };
    return exchange(request, this.config.timeout, signal, async (response) =>
      envelopeOf(response.statusCode, await readText(response)),
    );
  }
}

/** Most refusals come with HTTP 200. */
function envelopeOf(status: number, text: string): Record<string, unknown> {
  const envelope = envelopeSchema.safeParse(parseJson(text)).data;
  if (!envelope) {
    const message = `HTTP ${status} without a Feishu answer, or one over 5 MB: ${excerpt(text, 200)}`;
    throw status >= 400 && status < 500 ? new SkillFailure(message) : new Error(message);
  }
  const { code, msg = '' } = envelope;
  if (code === 0) return envelope;
  const hint = HINTS.find(([codes]) => codes.includes(code))?.[1];
  const message = `Feishu error ${code}: ${excerpt(msg, 500)}${hint ? ` (${hint})` : ''}`;
  const inconclusive = status >= 500 || INCONCLUSIVE.includes(code) || Math.floor(code / 1000) === 1255;
  throw inconclusive ? new Error(message) : new Refusal(code, message);
}
