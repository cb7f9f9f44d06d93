import { z } from 'zod';
import { AccessToken } from '../core/access-token.js';
import { SECOND } from '../core/time.js';
import { isRecord } from '../core/values.js';

const TOKEN_PATH = '/open-apis/auth/v3/tenant_access_token/internal';
export const INVALID_TOKEN = [99991663, 99991664, 99991671];

/** Every answer of Feishu's API. A `code` of 0 is success. */
export const envelopeSchema = z.looseObject({ code: z.number(), msg: z.string().optional() });
const tokenSchema = z.object({ tenant_access_token: z.string(), expire: z.number() });

/**
 * A Feishu app's tenant token. `post` resolves with a successful answer. A call that rejects with Feishu's `code` for
 * an invalid token is made again with a new one.
 */
export function tenantToken(
  { appId, appSecret }: { appId?: string; appSecret?: string },
  post: (path: string, body: object) => Promise<unknown>,
  conceal?: (name: string, secret: string) => void,
): AccessToken {
  return new AccessToken(
    async () => {
      const { data, error } = tokenSchema.safeParse(await post(TOKEN_PATH, { app_id: appId, app_secret: appSecret }));
      if (error) throw new Error(`the answer is not one of Feishu's (at "${error.issues[0]?.path.join('.')}")`);
      conceal?.('token', data.tenant_access_token);
      return { token: data.tenant_access_token, lifeMs: data.expire * SECOND };
    },
    (error) => isRecord(error) && INVALID_TOKEN.some((code) => code === error.code),
    'appId, appSecret and apiBase',
  );
}
