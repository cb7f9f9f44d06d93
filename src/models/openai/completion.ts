import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { clip, isRecord, parseJson } from '../../core/values.js';
import type { Work } from '../metering.js';
import { ModelError } from '../model-error.js';
import type { ProviderAnswer } from '../provider.js';
import { separateInlineTags } from './inline-tags.js';

const callDeltaSchema = z.object({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
});
const deltaSchema = z.object({
  content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
  refusal: z.string().nullish(),
  reasoning_content: z.string().nullish(),
  tool_calls: z.array(callDeltaSchema).nullish(),
});
/** A count that cannot be read is estimated, rather than costing the answer. */
const count = z.number().nullish().catch(undefined);
const usageSchema = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  // OpenAI, DeepSeek and Kimi each have their own name for cached tokens.
  prompt_tokens_details: z.object({ cached_tokens: count }).nullish().catch(undefined),
  prompt_cache_hit_tokens: count,
  cached_tokens: count,
});
const chunkSchema = z.object({
  choices: z
    .array(
      z.object({
        delta: deltaSchema.nullish(),
        message: deltaSchema.nullish(),
        finish_reason: z.string().nullish(),
        // Kimi reports usage here.
        usage: usageSchema.nullish(),
      }),
    )
    .nullish(),
  usage: usageSchema.nullish(),
  error: z.unknown().optional(),
});
/** A stream has a chunk for every few words. */
const compiledChunk = z.compile(chunkSchema);

/** Each delta is matched against the calls so far. Only a model that is caught in a loop makes more. */
const MAX_CALLS = 1000;

interface PartialCall {
  index?: number;
  id: string;
  name: string;
  args: string;
}

/** Puts one answer together from its stream of chunks, or from a single whole body. */
export class Completion {
  finishReason: string | undefined;
  reasoning: string | undefined;
  private content = '';
  private usage: z.infer<typeof usageSchema> | undefined;
  private readonly calls: PartialCall[] = [];

  /** The text that is safe to show so far. */
  readonly draft = (): string => separateInlineTags(this.content, true).text;

  readonly work = (): Work => {
    const { usage, content, reasoning = '', calls } = this;
    const cached =
      usage?.prompt_tokens_details?.cached_tokens || usage?.prompt_cache_hit_tokens || usage?.cached_tokens;
    return {
      reported: { input: usage?.prompt_tokens, cached, output: usage?.completion_tokens },
      written: reasoning + content + calls.map(({ name, args }) => name + args).join(''),
    };
  };

  add(json: string): void {
    const chunk = compiledChunk.safeParse(parseJson(json)).data;
    if (!chunk) throw new ModelError(`the answer is not a chat completion (check baseUrl): ${clip(json, 200)}`);
    if (chunk.error) throw new ModelError(`the server reported an error: ${clip(JSON.stringify(chunk.error), 500)}`);
    const choice = chunk.choices?.[0];
    const delta = choice?.delta ?? choice?.message;
    this.usage = chunk.usage ?? choice?.usage ?? this.usage;
    this.finishReason = choice?.finish_reason || this.finishReason;
    if (!delta) return;
    const text = Array.isArray(delta.content) ? delta.content.map((part) => part.text ?? '').join('') : delta.content;
    this.content += text || delta.refusal || '';
    if (typeof delta.reasoning_content === 'string') this.reasoning = (this.reasoning ?? '') + delta.reasoning_content;
    for (const call of delta.tool_calls ?? []) this.addCall(call, delta === choice?.message);
  }

  private addCall(delta: z.infer<typeof callDeltaSchema>, whole: boolean): void {
    const { name, arguments: args } = delta.function ?? {};
    const fragment = typeof args === 'string' ? args : args == null ? '' : JSON.stringify(args);
    const repeats = ({ id, args }: PartialCall): boolean =>
      id === delta.id && args === fragment && isRecord(parseJson(args));
    if (delta.id && name && this.calls.some((other) => other.name === name && repeats(other))) return;
    let call = whole ? undefined : this.continuedCall(delta, fragment);
    if (!call) {
      if (this.calls.length === MAX_CALLS) throw new ModelError(`the answer holds over ${MAX_CALLS} tool calls`);
      call = { index: delta.index ?? undefined, id: '', name: '', args: '' };
      this.calls.push(call);
    }
    // Some servers repeat the id and the name in every delta.
    call.id ||= delta.id ?? '';
    if (name && name !== call.name) call.name += name;
    call.args += fragment;
  }

  /** Some servers give no index, and some give every call the same index or no id. */
  private continuedCall(delta: z.infer<typeof callDeltaSchema>, fragment: string): PartialCall | undefined {
    const call = this.calls.findLast(
      ({ index, id }) => (delta.index == null || delta.index === index) && (!delta.id || !id || delta.id === id),
    );
    // Where every delta repeats the name, the arguments so far are parsed only if they could be whole.
    const startsAnother = delta.function?.name && call?.args.trimEnd().endsWith('}') && isRecord(parseJson(call.args));
    return startsAnother && (fragment.trim() !== '' || delta.function?.name !== call?.name) ? undefined : call;
  }

  toAnswer(): ProviderAnswer {
    const inline = separateInlineTags(this.content, false);
    const found = this.calls.length > 0 ? this.calls : inline.calls.map((call) => ({ id: '', ...call }));
    const ids = new Set<string>();
    const calls = found.map(({ id, name, args }) => {
      const unique = id && !ids.has(id) ? id : `call_${randomUUID().slice(0, 8)}`;
      ids.add(unique);
      return { id: unique, name, args: parseArguments(args, this.finishReason === 'length') };
    });
    const fields = this.reasoning ? { reasoning_content: this.reasoning } : {};
    return { text: inline.text, calls, fields, finishReason: this.finishReason };
  }
}

function parseArguments(args: unknown, cutOff: boolean): Record<string, unknown> | undefined {
  if (typeof args !== 'string') return isRecord(args) ? args : undefined;
  if (args.trim() === '') return cutOff ? undefined : {};
  const parsed = parseJson(args);
  // Some servers encode the arguments twice.
  return parseArguments(typeof parsed === 'string' ? parseJson(parsed) : parsed, cutOff);
}
