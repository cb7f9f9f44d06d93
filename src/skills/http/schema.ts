import { z } from 'zod';
import type { Draft, Report } from '../../config/check.js';
import { duration, headerName, secret, shortText } from '../../config/fields.js';
import type { KeyPath } from '../../config/problem.js';
import { isRecord } from '../../core/values.js';
import { checkTemplate, TURN_VOCABULARY, type Vocabulary, variablesIn } from '../../text/template.js';
import { parameterName, parameterSchema } from '../parameters.js';
import { skillFields } from '../skill.js';
import { originOf } from './url.js';

const template = z.string().max(100_000);

export const httpSkillSchema = z.strictObject({
  type: z.literal('http'),
  ...skillFields,
  parameters: z.record(parameterName, parameterSchema).default({}).describe('The arguments that the model gives.'),
  bind: z
    .record(parameterName, template)
    .default({})
    .describe('Arguments filled from the caller, out of reach of the model.'),
  method: z.enum(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE']).default('GET'),
  url: shortText.describe('A template. Values may appear in the path and query, never in the host.'),
  query: z.record(z.string(), template).default({}),
  headers: z.record(headerName, template).default({}),
  auth: z
    .discriminatedUnion('type', [
      z.strictObject({ type: z.literal('bearer'), token: secret }),
      z.strictObject({ type: z.literal('basic'), username: z.string().max(500), password: z.string().max(500) }),
    ])
    .optional(),
  json: z.unknown().optional().describe('A JSON body. Each text value in it is a template.'),
  form: z.record(z.string(), template).optional().describe('A URL-encoded body.'),
  timeout: duration('15s', '100ms', '10m'),
  pick: z
    .array(shortText)
    .min(1)
    .max(100)
    .optional()
    .describe('The paths to keep from a JSON result, such as items.*.name.'),
});

export type HttpSkillConfig = z.infer<typeof httpSkillSchema>;
type HttpSkillDraft = Draft<z.input<typeof httpSkillSchema>>;

export function isSafeMethod(method = 'GET'): boolean {
  return method === 'GET' || method === 'HEAD';
}

/** Every template of the request, with its key. */
function templatesOf({ url, query, headers, json, form }: HttpSkillDraft | HttpSkillConfig): [KeyPath, string][] {
  const leaves = (value: unknown, path: KeyPath): [KeyPath, string][] => {
    if (typeof value === 'string') return [[path, value]];
    if (Array.isArray(value)) return value.flatMap((item, index) => leaves(item, [...path, index]));
    return isRecord(value) ? Object.entries(value).flatMap(([key, item]) => leaves(item, [...path, key])) : [];
  };
  return leaves({ url, query, headers, json, form }, []);
}

/** The parameters and bound values that no template uses. */
export function unusedArguments(skill: HttpSkillDraft | HttpSkillConfig): string[] {
  const used = new Set(templatesOf(skill).flatMap(([, source]) => variablesIn(source)));
  return Object.keys({ ...skill.parameters, ...skill.bind }).filter((name) => !used.has(name));
}

/** `sure` tells whether the values of those keys are known. */
export function checkHttpSkill(skill: HttpSkillDraft, report: Report, sure: (...keys: string[]) => boolean): void {
  const names = Object.keys({ ...skill.parameters, ...skill.bind });
  const known: Vocabulary = { ...Object.fromEntries(names.map((name) => [name, true])), ...TURN_VOCABULARY };
  let templatesAreSound = true;
  const reportTemplate: Report = (...mistake) => {
    templatesAreSound = false;
    report(...mistake);
  };
  // GraphQL writes {id} too, and then the argument is used elsewhere.
  const unwritten = names.filter(
    (name) => !templatesOf(skill).some(([, text]) => new RegExp(`\\{\\{-?\\s*${name}\\b`).test(text)),
  );
  for (const [path, source] of templatesOf(skill)) {
    checkTemplate(reportTemplate, path, source, known);
    const braced = unwritten.find((name) => new RegExp(`(?<![{$])\\{${name}\\}`).test(source));
    if (braced) reportTemplate(path, `would send "{${braced}}" as it is. Write {{ ${braced} }}`, true);
  }
  if (/\|\s*(raw|url_encode|cgi_escape|uri_escape)\b|\{%-?\s*(echo|liquid|cycle)\b/.test(skill.url ?? '')) {
    report(['url'], 'values here are always percent-encoded, once. Write a plain {{ value }}', true);
  }
  if (typeof skill.json === 'string' && !/^\{\{[^{}]*\}\}$/.test(skill.json)) {
    report(['json'], 'would be sent as one JSON string. Write the body as YAML, such as json: { name: "{{ name }}" }');
  }
  if (skill.url !== undefined && originOf(skill.url) === undefined) {
    report(['url'], 'must start with http:// or https:// and a fixed host, without a password. Put values after a "/"');
  }
  const bodies = (['json', 'form'] as const).filter((key) => skill[key] !== undefined);
  if (bodies.length === 2) report(['form'], 'a request has one body. Keep `json` or `form`');
  const unused =
    bodies[0] && templatesAreSound && sure('url', 'query', 'headers', 'json', 'form') ? unusedArguments(skill) : [];
  for (const name of unused) {
    const section = Object.hasOwn(skill.bind ?? {}, name) ? 'bind' : 'parameters';
    report([section, name], `would never be sent. Use {{ ${name} }} in \`${bodies[0]}\`, or remove it`);
  }
  if (bodies[0] && sure('method') && isSafeMethod(skill.method))
    report([bodies[0]], 'needs a method with a body. Add `method: POST`');
}
