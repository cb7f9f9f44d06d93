import { z } from 'zod';
import { nameList } from '../../config/fields.js';
import type { ChatMessage, ToolCall } from '../../core/chat.js';
import type { ModelAnswer } from '../../models/chat-model.js';
import { forModel, MALFORMED_CALL } from '../../skills/result.js';
import { workflowTool } from '../../skills/skill.js';
import { askModel, jsonInstructions, promptOf, readOrRepair } from '../asking-models.js';
import { failure } from '../failure.js';
import { fieldsSchema, TEXT } from '../fields.js';
import { callKeys, historyKey, modelKey, nodeType, type Step, template } from '../node.js';
import { checkPrompted, promptedSchema, renderPrompted } from '../prompted.js';

const schema = z.strictObject({
  type: z.literal('model').describe('Asks a model for text or JSON.'),
  ...callKeys,
  model: modelKey,
  system: z.union([template, promptedSchema]).optional().describe('A template, or an entry of `prompts`.'),
  prompt: template.describe('A template: what the model is asked.'),
  history: historyKey,
  fields: fieldsSchema.optional().describe('Makes the answer JSON, with these as its outputs.'),
  stream: z.boolean().default(false).describe('Shows the text as it is written.'),
  skills: nameList.default([]).describe('The skills that it may call.'),
  workflows: nameList.default([]).describe('The workflows that it may run.'),
  maxSteps: z.int().min(1).max(50).default(10).describe('Model calls, where it has tools.'),
});

export const modelNode = nodeType({
  schema,
  outputs: ({ fields }) => fields ?? { text: TEXT },
  check(node, inspect) {
    inspect.model(node.model);
    if (typeof node.system === 'object') checkPrompted(node.system, inspect);
    else inspect.text(['system'], node.system);
    inspect.text(['prompt'], node.prompt);
    inspect.fields(['fields'], node.fields);
    if (node.stream && node.fields) inspect.report(['stream'], 'would show raw JSON. Remove it, or `fields`');
    for (const section of ['skills', 'workflows'] as const)
      for (const [index, name] of node[section].entries()) inspect.reference([section, index], name, section);
  },
  async run(node, step) {
    const { fields } = node;
    const { system, prompt } = step.given({
      system:
        typeof node.system === 'object'
          ? await renderPrompted(node.system, step)
          : node.system && step.text(node.system),
      prompt: step.text(node.prompt),
    });
    const messages = promptOf(step, [system, fields && jsonInstructions(fields)], node.history, prompt);
    const answer = await useTools(node, step, messages);
    if (fields) return readOrRepair(step, node.model, messages, answer, fields);
    step.isMarkdown();
    return { text: answer.cut ? `${answer.message.text}\n\n${step.say('note.cut')}` : answer.message.text };
  },
});

/** Adds each call and its result to the messages. Another attempt finds them in the journal, and repeats none. */
async function useTools(node: z.output<typeof schema>, step: Step, messages: ChatMessage[]): Promise<ModelAnswer> {
  const { context, services } = step;
  const among = [...node.skills, ...node.workflows.map(workflowTool)];
  const onDraft = node.stream ? context.onDraft : undefined;
  for (let asked = 1; ; asked++) {
    const key = `${step.key}:${asked}`;
    let answer = context.journal.get<ModelAnswer>(key);
    if (!answer) {
      const tools = services.gate.offer(among, context);
      answer = await askModel(step, node.model, { messages: [...messages], tools, onDraft });
      if (!answer.message.calls) return answer;
      if (asked >= node.maxSteps) throw failure('failed', `the model reached its maxSteps of ${asked}`);
      await context.journal.record(key, answer);
    }
    messages.push(answer.message);
    for (const [place, call] of (answer.message.calls ?? []).entries())
      messages.push({ role: 'tool', callId: call.id, text: await resultOf(call, `${key}.${place}`, among, step) });
  }
}

async function resultOf(
  { name, args, malformed }: ToolCall,
  key: string,
  among: string[],
  step: Step,
): Promise<string> {
  if (malformed) return MALFORMED_CALL;
  const { status, text } = await step.services.gate.call({ tool: name, args, key, among }, step.context);
  if (status === 'unknown') throw failure('unknown', `the outcome of ${name} is unknown: ${text}`);
  return forModel({ status, text });
}
