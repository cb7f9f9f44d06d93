import { unescape as decodeLeniently } from 'node:querystring';
import { FileTooLarge, networkSendError, SendError } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';
import { isRecord, parseJson } from '../../core/values.js';
import { formBody } from '../../text/form-body.js';
import { post } from '../../text/http-post.js';
import { checkResponse, MAX_RESPONSE_BYTES, responseRefusal } from '../shared/input-limits.js';
import type { TelegramConfig } from './schema.js';

const CALL_TIMEOUT_MS = 30 * SECOND;
const MAX_REDIRECTS = 5;

type Payload = Record<string, unknown>;

export type CallTelegram = (
  method: string,
  payload: Payload,
  options?: { signal?: AbortSignal; timeoutMs?: number },
) => Promise<unknown>;

interface Refusal {
  error_code: number;
  description?: string;
  parameters?: { retry_after?: number; migrate_to_chat_id?: number };
}
type Answer = { ok: true; result: unknown } | ({ ok?: false } & Refusal);

const HINTS: Record<number, string> = {
  401: ' (check token)',
  404: ' (check token and apiBase)',
  409: ' (another program is using this bot token)',
};

/** Not telegraf's client: it takes several times the CPU, and its uploads never end on Node 26. */
export function telegramClient({ token, apiBase }: TelegramConfig): CallTelegram {
  const urls = new Map<string, URL>();
  const login = loginIn(apiBase);
  const ask = async (method: string, payload: Payload, timeoutMs: number, signal?: AbortSignal): Promise<Answer> => {
    const first = urls.get(method) ?? new URL(`./bot${token}/${method}`, `${apiBase}/`);
    urls.set(method, first);
    const form = Object.values(payload).some(isFile) ? await formBody(asForm(payload)) : undefined;
    const [type, body] = form ? [form.type, form.bytes] : ['application/json', JSON.stringify(payload)];
    const startedAt = Date.now();
    for (let url = first, redirects = 0, leftMs = timeoutMs; ; redirects++) {
      const headers = { 'content-type': type, ...(url.origin === first.origin && login) };
      const { status, location, text } = await post(url, {
        headers,
        body,
        signal,
        timeoutMs: leftMs,
        maxBytes: MAX_RESPONSE_BYTES,
      });
      if (status >= 400 || !location || redirects === MAX_REDIRECTS) return answerIn(status, text);
      url = new URL(location, url);
      leftMs = Math.max(1, timeoutMs - (Date.now() - startedAt));
    }
  };
  const call: CallTelegram = async (method, payload, { signal, timeoutMs = CALL_TIMEOUT_MS } = {}) => {
    const answer = await ask(method, payload, timeoutMs, signal).catch(withoutAnswer);
    if (answer.ok) return answer.result;
    // A group that became a supergroup has a new id.
    const movedTo = answer.parameters?.migrate_to_chat_id;
    if (!movedTo || String(movedTo) === String(payload.chat_id)) throw classify(answer);
    return call(method, { ...payload, chat_id: movedTo }, { signal, timeoutMs });
  };
  return call;
}

/** A proxy's user name and password may be part of its address. */
function loginIn(apiBase: string): Record<string, string> {
  const { username, password } = new URL(apiBase);
  if (!username && !password) return {};
  const login = decodeLeniently(password ? `${username}:${password}` : username);
  return { authorization: `Basic ${Buffer.from(login).toString('base64')}` };
}

function isFile(value: unknown): value is File {
  return value instanceof File;
}

function asForm(payload: Payload): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(payload))
    if (value !== undefined) form.set(name, isFile(value) ? value : String(value));
  return form;
}

function answerIn(status: number, text: string): Answer {
  const answer = parseJson(text);
  if (isRecord(answer) && (answer.ok || typeof answer.error_code === 'number')) return answer as Answer;
  if (status >= 500) return { error_code: status, description: 'a server error' };
  checkResponse(text);
  throw new Error(`the answer (HTTP ${status}) is not Telegram's`);
}

function withoutAnswer(error: unknown): never {
  const { kind, message } = networkSendError(error instanceof FileTooLarge ? responseRefusal() : error);
  throw new SendError(kind, `${message} (check apiBase, and that this machine can reach it)`);
}

function classify({ error_code: code, description = '', parameters }: Refusal): SendError {
  const text = `${code}: ${description}${HINTS[code] ?? ''}`;
  if (code === 429) return new SendError('retry-after', text, (parameters?.retry_after || 1) * SECOND);
  if (code === 400 && /entit|too long|URL|non-empty|text is empty/i.test(description))
    return new SendError('bad-markup', text);
  if (code === 403 || /(chat|thread) not found/.test(description)) return new SendError('unreachable', text);
  // A bad token is retried, because a reload can correct it.
  return new SendError(code === 400 ? 'permanent' : 'retry', text);
}
