import { z } from 'zod';

/** The schema for editors. It allows what the loader converts: variables for numbers, and ids without quotes. */
export function editorSchema(schema: z.ZodType): Record<string, unknown> {
  const variable = { type: 'string', pattern: '\\$\\{' };
  const generated = z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    override: ({ jsonSchema }) => {
      const node = jsonSchema as Record<string, unknown>;
      // Names are checked by `hostline check`: editors' regular expressions differ on Unicode classes.
      delete node.propertyNames;
      if (node.const !== undefined || !['string', 'number', 'integer', 'boolean'].includes(node.type as string)) return;
      if (node.type === 'string' && !node.enum) {
        for (const key of ['pattern', 'allOf', 'minLength', 'maxLength']) delete node[key];
        node.type = ['string', 'number'];
        return;
      }
      const { description, default: fallback, ...exact } = node;
      for (const key of Object.keys(exact)) delete node[key];
      node.anyOf = [exact, variable];
    },
  });
  // Agents may all be in files of their own, and a profile holds only differences.
  return { title: 'Hostline config', ...generated, required: undefined };
}
