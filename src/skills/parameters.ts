import { z } from 'zod';
import { shortText } from '../config/fields.js';
import { describeError } from '../core/errors.js';
import { parseJson } from '../core/values.js';

const MAX_ARGUMENT_CHARS = 100_000;

const scalarType = z.enum(['string', 'number', 'integer', 'boolean']);

export const parameterName = z
  .string()
  .regex(/^[A-Za-z]\w{0,63}$/, 'is not a usable name. Start with a letter, and use letters, digits and "_"');

export const regularExpression = shortText.superRefine((pattern, context) => {
  const refuse = (message: string): void => context.addIssue({ code: 'custom', message });
  if (pattern.includes('\b'))
    refuse("has \\b inside double quotes, which YAML reads as a backspace. Use 'single quotes'");
  if (/^\/[^/]+\/(i|g|gi)$/.test(pattern))
    refuse('would match its slashes and flags as text. Remove them, or write \\/');
  try {
    new RegExp(pattern);
  } catch (error) {
    refuse(`${describeError(error)}. Put a \\ before literal ( [ + * ?`);
  }
});

export const parameterSchema = z.strictObject({
  type: z.enum([...scalarType.options, 'array', 'object']).default('string'),
  description: shortText.optional(),
  required: z.boolean().optional().describe('True unless the parameter has a default.'),
  default: z.unknown().optional(),
  enum: z.array(z.string()).min(1).max(500).optional().describe('The allowed values.'),
  pattern: regularExpression.optional().describe('A regular expression that a string must match.'),
  minimum: z.number().optional(),
  maximum: z.number().optional(),
  items: z.strictObject({ type: scalarType }).optional().describe("The type of an array's items. Default: string."),
});

export type Parameter = z.infer<typeof parameterSchema>;

/** The type each constraint applies to. */
export const CONSTRAINTS = {
  enum: ['string', 'number', 'integer'],
  pattern: ['string'],
  minimum: ['number', 'integer'],
  maximum: ['number', 'integer'],
  items: ['array'],
} as const;

export function valueSchema(parameter: Partial<Parameter>): z.ZodType {
  const { type = 'string', pattern, minimum, maximum } = parameter;
  if (type === 'boolean') return z.boolean();
  if (type === 'object') return z.looseObject({});
  if (type === 'array') return z.array(valueSchema(parameter.items ?? {}));
  if (type === 'string') {
    const text = pattern ? z.string().regex(new RegExp(pattern)) : z.string();
    return parameter.enum ? z.enum(parameter.enum) : text;
  }
  if (parameter.enum) return z.literal(parameter.enum.map(Number));
  // Beyond the safe integers a number has already lost digits.
  let number = type === 'integer' ? z.int() : z.number().min(Number.MIN_SAFE_INTEGER).max(Number.MAX_SAFE_INTEGER);
  if (minimum !== undefined) number = number.min(minimum);
  return maximum === undefined ? number : number.max(maximum);
}

export interface Arguments {
  /** What the model is shown. */
  jsonSchema: Record<string, unknown>;
  /** Drops arguments that are not declared. Gives a message for the model if the rest are wrong. */
  parse(args: Record<string, unknown>): Record<string, unknown> | string;
}

export function isRequired(parameter: Pick<Parameter, 'required' | 'default'>): boolean {
  return parameter.required ?? parameter.default === undefined;
}

export function compileArguments(parameters: [string, Parameter][]): Arguments {
  const schema = z.object(
    Object.fromEntries(
      parameters.map(([name, parameter]) => {
        const value = valueSchema(parameter);
        return [name, isRequired(parameter) ? value : value.optional()];
      }),
    ),
  );
  const properties = parameters.map(([name, { required: _, ...rest }]) => [
    name,
    {
      ...(rest.type === 'array' && { items: { type: 'string' } }),
      ...rest,
      ...(rest.enum && rest.type !== 'string' && { enum: rest.enum.map(Number) }),
    },
  ]);
  return {
    jsonSchema: {
      type: 'object',
      properties: Object.fromEntries(properties),
      required: parameters.filter(([, parameter]) => isRequired(parameter)).map(([name]) => name),
    },
    parse(args) {
      if (JSON.stringify(args).length > MAX_ARGUMENT_CHARS) return `they are over ${MAX_ARGUMENT_CHARS} characters`;
      const given = parameters.map(([name, parameter]) => {
        const value = Object.hasOwn(args, name) ? args[name] : undefined;
        return [name, asDeclared(value ?? parameter.default, parameter)];
      });
      const { data, error } = schema.safeParse(Object.fromEntries(given));
      return data ?? error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; ');
    },
  };
}

/** Models write "3" for 3 and 3 for "3", and tool calls written as text have only strings. */
function asDeclared(value: unknown, { type }: Parameter): unknown {
  if (type === 'string') return Number.isSafeInteger(value) ? String(value) : value;
  return typeof value === 'string' ? (parseJson(value) ?? value) : value;
}
