import type { Logger } from '../core/logger.js';
import { backoff, SECOND, sleep, withTimeout } from '../core/time.js';
import type { ChatModel, ModelAnswer, ModelRequest } from './chat-model.js';
import { fromLangChain, toLangChain, toWireTool } from './convert.js';
import { ModelError } from './model-error.js';
import { loadProvider, type Provider } from './providers.js';
import type { ModelConfig } from './schema.js';

const FIRST_RETRY_MS = 500;
/** A person is waiting, so a longer `Retry-After` moves on to the fallback instead. */
const MAX_RETRY_MS = 30 * SECOND;

/** Finish reasons. DeepSeek and GLM report their own outages this way. */
const INTERRUPTED = /^(insufficient_system_resource|network_error|error)$/i;
const CUT_SHORT = /^(length|max_tokens|content_filter|sensitive)$/i;

interface Endpoint {
  name: string;
  config: ModelConfig;
  provider: Provider;
}

export async function loadModels(configs: Record<string, ModelConfig>, log: Logger): Promise<Map<string, ChatModel>> {
  const endpoints = await Promise.all(
    Object.entries(configs).map(async ([name, config]) => ({
      name,
      config,
      provider: await loadProvider(name, config),
    })),
  );
  return new Map(
    endpoints.map((first) => {
      const fallbacks = first.config.fallback.flatMap((name) => endpoints.filter((other) => other.name === name));
      return [first.name, (request) => askInOrder([first, ...fallbacks], request, log)];
    }),
  );
}

async function askInOrder(endpoints: Endpoint[], request: ModelRequest, log: Logger): Promise<ModelAnswer> {
  const causes: string[] = [];
  for (const endpoint of endpoints) {
    for (let attempt = 1; ; attempt++) {
      try {
        return await askOnce(endpoint, request, attempt);
      } catch (failure) {
        request.signal.throwIfAborted();
        const error = ModelError.from(failure);
        log.warn({ model: endpoint.name, attempt, error: error.message }, 'model call failed');
        if (!error.retryable || attempt > endpoint.config.retries || error.retryAfterMs > MAX_RETRY_MS) {
          causes.push(`model ${endpoint.name}: ${error.message}`);
          break;
        }
        await sleep(Math.max(error.retryAfterMs, backoff(attempt, FIRST_RETRY_MS, MAX_RETRY_MS)), request.signal);
      }
    }
  }
  throw new ModelError(causes.join('; '));
}

async function askOnce(
  { name, config, provider }: Endpoint,
  request: ModelRequest,
  attempt: number,
): Promise<ModelAnswer> {
  const { messages, tools } = request;
  const identity = `${config.provider}/${config.model}`;
  const span = request.span.child('model', name, { model: config.model, attempt, prompt: messages, tools });
  try {
    const answer = await withTimeout(config.timeout, request.signal, (signal, extend) =>
      provider(
        messages.map((message) => toLangChain(message, identity)),
        {
          tools: tools.map(toWireTool),
          signal,
          onProgress: (draft) => {
            extend();
            request.onDraft?.(draft);
          },
        },
      ),
    );
    const message = fromLangChain(answer, identity, tools);
    const metadata: Record<string, unknown> = answer.response_metadata;
    const reason = metadata.finish_reason ?? metadata.stop_reason ?? answer.additional_kwargs.stop_reason;
    // Stored, an answer that is all reasoning would make providers refuse every later request.
    if (!message.text && !message.calls) throw new ModelError(`the answer was empty (finish reason: ${reason})`);
    if (INTERRUPTED.test(String(reason))) throw new ModelError(`the answer was interrupted (finish reason: ${reason})`);
    const { input_tokens: inputTokens, output_tokens: outputTokens } = answer.usage_metadata ?? {};
    span.end({ answer: message, finishReason: reason, inputTokens, outputTokens });
    return { message, cut: CUT_SHORT.test(String(reason)) };
  } catch (error) {
    span.end({ error: ModelError.from(error).message });
    throw error;
  }
}
