import { z } from 'zod';
import { entryName } from '../../config/fields.js';
import { suggest } from '../../config/problem.js';
import { parseJsonKeepingDigits } from '../../core/values.js';
import { toolName } from '../../skills/catalog.js';
import { givesSeveralTools } from '../../skills/checks.js';
import { withoutFileNotes } from '../../skills/result.js';
import { ANY, type Field, TEXT } from '../fields.js';
import { callKeys, nodeType } from '../node.js';

export const skillNode = nodeType({
  schema: z.strictObject({
    type: z.literal('skill').describe('Calls a skill, with no model.'),
    ...callKeys,
    skill: entryName.describe('An entry of `skills`.'),
    operation: z.string().min(1).max(200).optional().describe('Which one, where the skill gives several.'),
    args: z
      .record(z.string().min(1).max(200), z.unknown())
      .default({})
      .describe('Its arguments. Each text is a template.'),
  }),
  outputs: () => ({ text: TEXT, json: ANY }),
  check({ skill: name, operation, args }, inspect) {
    inspect.reference(['skill'], name, 'skills');
    const skill = inspect.config.skills[name] ?? {};
    const several = givesSeveralTools(skill);
    if (several && operation === undefined)
      inspect.report(['operation'], `is missing. ${name} gives several, so name one`);
    const { only } = skill as { only?: string[] };
    if (skill.type && !several && operation !== undefined)
      inspect.report(['operation'], `is not read, since ${name} is one tool. Remove it`);
    if (only && operation !== undefined && !only.includes(operation))
      inspect.report(['operation'], `is not in the \`only\` of ${name}. ${suggest(operation, only)}`);
    const { parameters, bind = {} } = skill as { parameters?: Record<string, Partial<Field>>; bind?: object };
    if (!parameters) return inspect.value(['args'], args);
    const open = Object.entries(parameters).filter(([key]) => !Object.hasOwn(bind, key));
    const fields = open.map(([key, parameter]) => [key, { type: 'string', ...parameter }]);
    inspect.arguments(['args'], args, Object.fromEntries(fields), name);
  },
  async run({ skill, operation, args }, step) {
    const given = Object.entries(step.values(args)).filter(([, value]) => value !== null);
    const text = await step.call(
      { name: skill, tool: toolName(skill, operation) },
      step.given(Object.fromEntries(given)),
    );
    return { text: withoutFileNotes(text), json: parseJsonKeepingDigits(text) ?? null };
  },
});
