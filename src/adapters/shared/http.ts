import { type Dispatcher, request } from 'undici';
import { FileTooLarge, networkSendError } from '../../core/errors.js';
import type { DownloadLimits } from '../../core/message.js';
import { SECOND, withTimeout } from '../../core/time.js';
import { parseJson } from '../../core/values.js';
import { formBody } from '../../text/form-body.js';
import { checkResponse, MAX_RESPONSE_BYTES, responseRefusal } from './input-limits.js';

const CALL_TIMEOUT_MS = 15 * SECOND;
const MAX_REDIRECTS = 3;

export interface ApiCall {
  /** Default: POST with a body, otherwise GET. */
  method?: string;
  headers?: Record<string, string>;
  json?: unknown;
  body?: string | Uint8Array | FormData;
  signal?: AbortSignal;
  timeoutMs?: number;
}

export interface ApiAnswer {
  status: number;
  headers: Dispatcher.ResponseData['headers'];
  text: string;
  /** Undefined where the text is not JSON. */
  json: unknown;
}

/** One call, with no retry. Any status resolves, and a network failure rejects with a `SendError`. */
export async function callApi(url: string | URL, call: ApiCall = {}): Promise<ApiAnswer> {
  const form = call.body instanceof FormData ? await formBody(call.body) : undefined;
  const body = call.json === undefined ? (form?.bytes ?? (call.body as string | undefined)) : JSON.stringify(call.json);
  const type = call.json === undefined ? form?.type : 'application/json';
  const headers = type === undefined ? call.headers : { 'content-type': type, ...call.headers };
  const method = call.method ?? (body === undefined ? 'GET' : 'POST');
  try {
    return await withTimeout(call.timeoutMs ?? CALL_TIMEOUT_MS, call.signal, async (signal) => {
      const response = await request(url, { method, headers, body, signal });
      const text = await readResponse(response.body);
      return { status: response.statusCode, headers: response.headers, text, json: parseJson(text) };
    });
  } catch (error) {
    throw networkSendError(error);
  }
}

/** `fetch` for an SDK that reads the response itself. The limits are those of `callApi`, and count unpacked bytes. */
export async function limitedFetch(url: URL, init: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  const text = response.body && (await readResponse(response.body));
  const headers = new Headers(response.headers);
  // Slack's SDK would unpack a body that is labelled as an archive, to any size.
  headers.delete('content-type');
  return new Response(text, { status: response.status, statusText: response.statusText, headers });
}

async function readResponse(body: AsyncIterable<Uint8Array>): Promise<string> {
  const bytes = await readUpTo(body, MAX_RESPONSE_BYTES).catch((error) => {
    throw error instanceof FileTooLarge ? responseRefusal() : error;
  });
  return checkResponse(new TextDecoder().decode(bytes));
}

/** Where a platform keeps its files. An event could name any address, such as one inside the company. */
export interface FileSource {
  /** Its origin is trusted. */
  apiBase: string;
  /** Trusted over HTTPS, with their subdomains. */
  domains?: string[];
  /** Sent to the first address only, never after a redirect to another origin. */
  headers?: Record<string, string>;
}

/** Its errors never hold the address, which may carry a token. */
export async function fetchFile(
  address: string | URL,
  source: FileSource,
  { maxBytes, signal }: DownloadLimits,
): Promise<{ data: Buffer; headers: ApiAnswer['headers'] }> {
  const first = new URL(address);
  for (let url = first, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (!isTrusted(url, source)) throw new Error(`the file is on ${url.host}, which is not the platform's`);
    const sent = url.origin === first.origin ? source.headers : undefined;
    const { statusCode, headers, body } = await request(url, { headers: sent, signal });
    const tooLarge = Number(headers['content-length']) > maxBytes;
    if (statusCode === 200 && !tooLarge) return { data: await readUpTo(body, maxBytes), headers };
    body.on('error', () => undefined).destroy();
    if (statusCode === 200) throw new FileTooLarge(maxBytes);
    if (statusCode >= 400 || typeof headers.location !== 'string') throw new Error(`HTTP ${statusCode} for the file`);
    url = new URL(headers.location, url);
  }
  throw new Error(`the file is behind more than ${MAX_REDIRECTS} redirects`);
}

export function isTrusted({ origin, protocol, hostname }: URL, { apiBase, domains = [] }: FileSource): boolean {
  if (origin === new URL(apiBase).origin) return true;
  return protocol === 'https:' && domains.some((domain) => `.${hostname}`.endsWith(`.${domain}`));
}

export async function readUpTo(stream: AsyncIterable<Uint8Array>, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new FileTooLarge(maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
