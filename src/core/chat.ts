export interface ToolCall {
  id: string;
  name: string;
  args: Record<string, unknown>;
  /** Set when the model's arguments were not a JSON object. */
  malformed?: boolean;
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  calls?: ToolCall[];
  /** Reasoning and signatures that the model which wrote them wants back, and that other models refuse. */
  native?: { model: string; content?: unknown; fields: Record<string, unknown> };
}

export interface ToolResultMessage {
  role: 'tool';
  callId: string;
  text: string;
}

/** The stored form of a model conversation, independent of any provider. */
export type ChatMessage = { role: 'system' | 'user'; text: string } | AssistantMessage | ToolResultMessage;

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Record<string, unknown>;
}
