import { z } from 'zod';
import type { AccessToken } from '../../core/access-token.js';
import { MINUTE, withTimeout } from '../../core/time.js';
import { clip } from '../../core/values.js';
import { envelopeSchema, tenantToken } from '../../text/feishu-token.js';
import { Withdrawn } from '../contents.js';
import { type ApiCall, allPages, callApi, expected } from './api.js';
import { Busy, isBusyStatus, patiently } from './retry.js';
import type { SourceConfig } from './schema.js';

/** With every wait for a rate limit. */
const MAX_CALL_MS = 10 * MINUTE;
const RATE_LIMITED = 99991400;
const DELETED = [1770002, 1770003];
const SHARE = 'Add the app to the document, or to the members of its wiki space';
const FIXES: Record<number, string> = {
  131005: 'Check the link',
  131006: SHARE,
  1770032: SHARE,
  99991672: 'Give the app the scopes docx:document:readonly and wiki:wiki:readonly, and publish it',
};

class Refusal extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

export class FeishuApi {
  private readonly apiBase: string;
  private readonly token: AccessToken;

  constructor({ apiBase = 'https://open.feishu.cn', appId, appSecret }: SourceConfig) {
    this.apiBase = apiBase;
    // Callers share this request, so none of their signals may end it.
    this.token = tenantToken({ appId, appSecret }, (path, body) =>
      this.call(path, { body, signal: new AbortController().signal }),
    );
  }

  async get<T>(path: string, schema: z.ZodType<T>, signal: AbortSignal): Promise<T> {
    const { data } = await withTimeout(MAX_CALL_MS, signal, (signal) =>
      this.token.use((token) =>
        this.call(`/open-apis${path}`, { headers: { authorization: `Bearer ${token}` }, signal }, token),
      ),
    );
    return expected(schema, data, 'Feishu');
  }

  list<T>(path: string, query: Record<string, string>, item: z.ZodType<T>, signal: AbortSignal): Promise<T[]> {
    const schema = z.object({
      items: z.array(item).nullish(),
      has_more: z.boolean(),
      page_token: z.string().nullish(),
    });
    return allPages(async (cursor) => {
      const page = await this.get(
        `${path}?${new URLSearchParams({ ...query, ...(cursor && { page_token: cursor }) })}`,
        schema,
        signal,
      );
      return { items: page.items ?? [], more: page.has_more, cursor: page.page_token };
    });
  }

  private call(path: string, call: ApiCall, token?: string): Promise<Record<string, unknown>> {
    return patiently(call.signal, async () => {
      const { status, json, header } = await callApi(this.apiBase + path, call);
      const { code, msg = '' } = envelopeSchema.safeParse(json).data ?? {};
      if (code === 0) return expected(envelopeSchema, json, 'Feishu');
      // Feishu's message can quote the token.
      const words = clip(token ? msg.replaceAll(token, '[token]') : msg, 300);
      const said = `Feishu answered ${code === undefined ? `HTTP ${status}` : `${code} (${words})`}`;
      if (code === RATE_LIMITED || status === 429) throw new Busy(said, header('x-ogw-ratelimit-reset') ?? '1');
      if (isBusyStatus(status)) throw new Busy(said);
      if (code === undefined) throw new Error(`${said}, and not as its API does. Check \`apiBase\``);
      if (DELETED.includes(code)) throw new Withdrawn(`${said}: it has been deleted. Remove its link`);
      throw new Refusal(code, FIXES[code] ? `${said}. ${FIXES[code]}` : said);
    });
  }
}
