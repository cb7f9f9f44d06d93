import { createHash } from 'node:crypto';
import lark from '@larksuiteoapi/node-sdk';
import { z } from 'zod';
import type { ChannelRequest } from '../../core/adapter.js';
import { RequestError } from '../../core/errors.js';
import { DAY, SECOND } from '../../core/time.js';
import { parseJson } from '../../core/values.js';
import { jsonBody, sameSecret } from '../../text/requests.js';
import type { FeishuConfig } from './schema.js';

/** Longer than Feishu's last retry, at about 7 hours, and shorter than de-duplication, which stops replays within it. */
const MAX_AGE_MS = DAY;

const payloadSchema = z.looseObject({
  encrypt: z.string().optional(),
  type: z.string().optional(),
  challenge: z.string().max(1000).optional(),
  token: z.string().optional(),
  header: z.looseObject({ token: z.string().optional() }).optional(),
});
export type Payload = z.infer<typeof payloadSchema>;

/**
 * Gives the payload of a genuine request. The SDK's own check is not used: it signs re-serialised JSON, never looks
 * at the token, and answers a forgery with 200.
 */
export function openWebhook(request: ChannelRequest, { encryptKey, verificationToken }: FeishuConfig): Payload {
  const forged = (): RequestError => new RequestError(401, 'The signature or verification token is missing or wrong.');
  const signed = encryptKey !== undefined && request.header('x-lark-signature') !== undefined;
  if (signed && !hasValidSignature(request, encryptKey)) throw forged();

  const body = jsonBody(request, payloadSchema);
  const payload = body.encrypt === undefined ? body : decrypt(body.encrypt, encryptKey);
  // The URL check alone comes unsigned. All unsigned failures look alike, so that they reveal nothing about the key.
  const urlCheck =
    payload?.type === 'url_verification' && (body.encrypt !== undefined || verificationToken !== undefined);
  if (encryptKey !== undefined && !signed && !urlCheck) throw forged();
  if (!payload) throw new RequestError(400, "The body cannot be decrypted. Check the channel's encryptKey.");
  if (verificationToken !== undefined && !sameSecret(payload.header?.token ?? payload.token, verificationToken))
    throw forged();
  return payload;
}

function sign(timestampAndNonce: string, encryptKey: string, body: Uint8Array | string): string {
  return createHash('sha256')
    .update(timestampAndNonce + encryptKey)
    .update(body)
    .digest('hex');
}

export function signedHeaders(body: string, encryptKey: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / SECOND));
  return { 'x-lark-request-timestamp': timestamp, 'x-lark-signature': sign(timestamp, encryptKey, body) };
}

function hasValidSignature({ header, body }: ChannelRequest, encryptKey: string): boolean {
  const timestamp = header('x-lark-request-timestamp') ?? '';
  const nonce = header('x-lark-request-nonce') ?? '';
  const expected = sign(timestamp + nonce, encryptKey, body);
  // Only its first ten digits are read: it is joined to the nonce before signing, so its end is not fixed.
  const seconds = /^\d{10}/.exec(timestamp + nonce)?.[0];
  const stale = seconds !== undefined && Math.abs(Date.now() - Number(seconds) * SECOND) > MAX_AGE_MS;
  return sameSecret(header('x-lark-signature'), expected) && !stale;
}

function decrypt(encrypted: string, encryptKey: string | undefined): Payload | undefined {
  if (encryptKey === undefined) return undefined;
  try {
    return payloadSchema.parse(parseJson(new lark.AESCipher(encryptKey).decrypt(encrypted)));
  } catch {
    return undefined;
  }
}
