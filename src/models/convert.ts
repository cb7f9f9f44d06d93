import { createHash, randomUUID } from 'node:crypto';
import {
  AIMessage,
  type AIMessageChunk,
  type BaseMessage,
  HumanMessage,
  type MessageContent,
  SystemMessage,
  ToolMessage,
} from '@langchain/core/messages';
import type { AssistantMessage, ChatMessage, ToolCall, ToolSpec } from '../core/chat.js';

/** Providers accept only ASCII letters, digits, `_` and `-`. The hash keeps `a.b` and `a_b` apart. */
function wireName(name: string): string {
  if (/^[\w-]{1,64}$/.test(name)) return name;
  const hash = createHash('sha256').update(name).digest('hex').slice(0, 6);
  return `${name.replace(/[^\w-]+/g, '_').slice(0, 57)}_${hash}`;
}

export function toWireTool({ name, description, parameters }: ToolSpec): object {
  return { type: 'function', function: { name: wireName(name), description, parameters } };
}

/** `model` identifies the model that will read the message. */
export function toLangChain(message: ChatMessage, model: string): BaseMessage {
  if (message.role === 'tool') return new ToolMessage({ content: message.text, tool_call_id: message.callId });
  if (message.role !== 'assistant') return new (message.role === 'user' ? HumanMessage : SystemMessage)(message.text);
  const native = message.native?.model === model ? message.native : undefined;
  return new AIMessage({
    content: (native?.content as MessageContent | undefined) ?? message.text,
    additional_kwargs: native?.fields,
    tool_calls: (message.calls ?? []).map(({ id, name, args }) => ({ id, name: wireName(name), args })),
  });
}

export function fromLangChain(answer: AIMessage | AIMessageChunk, model: string, tools: ToolSpec[]): AssistantMessage {
  const identify = ({ id, name = '' }: { id?: string; name?: string }): Omit<ToolCall, 'args'> => ({
    id: id || `call_${randomUUID().slice(0, 8)}`,
    name: tools.find((tool) => wireName(tool.name) === name)?.name ?? name,
  });
  const calls: ToolCall[] = [
    ...(answer.tool_calls ?? []).map((call) => ({ ...identify(call), args: call.args })),
    ...(answer.invalid_tool_calls ?? []).map((call) => ({ ...identify(call), args: {}, malformed: true })),
  ];
  const { tool_calls: _repeated, ...fields } = answer.additional_kwargs;
  const content = Array.isArray(answer.content) && calls.length > 0 ? answer.content : undefined;
  return {
    role: 'assistant',
    text: answer.text.trim().toWellFormed(),
    ...(calls.length > 0 && { calls }),
    ...((content || Object.keys(fields).length > 0) && { native: { model, content, fields } }),
  };
}
