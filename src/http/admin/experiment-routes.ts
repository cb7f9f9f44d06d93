import { z } from 'zod';
import { entryName } from '../../config/fields.js';
import { SECOND, sleep } from '../../core/time.js';
import { isRecord } from '../../core/values.js';
import { caseId } from '../../evals/case.js';
import { compare, comparisonSchema } from '../../evals/compare.js';
import { noSuchExperiment } from '../../evals/experiments/experiments.js';
import { type Plan, planOf, targetOf } from '../../evals/experiments/plan.js';
import {
  type Experiment,
  type ExperimentRecord,
  experimentSchema,
  type Order,
  STATES,
  viewOf,
} from '../../evals/experiments/records.js';
import { STATUSES, type Trial, trialSchema } from '../../evals/result.js';
import { concurrency, evalSchema, repeats, TARGET_KINDS } from '../../evals/schema.js';
import { pageSchema } from '../query.js';
import { mayReach, requireReach } from './experiment-access.js';
import type { AdminParts } from './parts.js';
import { type Admin, type AdminRoute, reaches, route } from './route.js';

const FOLLOW_MS = 20 * SECOND;
const LOOK_MS = 200;
const MAX_MODELS = 5;

const evalListSchema = z.object({
  evals: z.array(
    experimentSchema.pick({ target: true, tags: true, threshold: true, repeats: true }).extend({
      name: z.string(),
      description: z.string().optional(),
      /** Where its cases are: a count of those in the config, a file, or a dataset. */
      cases: z.int().optional(),
      file: z.string().optional(),
      dataset: z.string().optional(),
    }),
  ),
});

const models = z.array(entryName).min(1).max(MAX_MODELS).optional().describe('One experiment for each.');
const configuredSchema = z.strictObject({
  eval: entryName,
  models,
  repeats: repeats.optional(),
  concurrency: concurrency.optional(),
});
const adHocSchema = evalSchema
  .omit({ description: true, tags: true, cases: true, file: true, model: true, regression: true })
  .required({ dataset: true })
  .extend({ models })
  .refine(
    (body) => TARGET_KINDS.filter((kind) => body[kind] !== undefined).length === 1,
    'needs one of `agent`, `workflow` and `prompt`',
  );
const startSchema = z.union([configuredSchema, adHocSchema], {
  // A union's own message would name no field.
  error({ input }) {
    const [issue] =
      (isRecord(input) && 'eval' in input ? configuredSchema : adHocSchema).safeParse(input).error?.issues ?? [];
    return [issue?.path.join('.'), issue?.message].filter(Boolean).join(': ');
  },
});
const listSchema = z.object({ experiments: z.array(experimentSchema) });
const resultsSchema = z.object({ results: z.array(trialSchema) });
const comparedSchema = comparisonSchema.extend({
  cases: z.array(
    comparisonSchema.shape.cases.element.extend({
      input: z.string().optional().describe('Its last message in this experiment.'),
    }),
  ),
});

export type ExperimentComparison = z.infer<typeof comparedSchema>;
export type EvalList = z.infer<typeof evalListSchema>;
export type ExperimentList = z.infer<typeof listSchema>;
export type ExperimentResults = z.infer<typeof resultsSchema>;
export type { Experiment as ExperimentView, Trial as ExperimentResult };

export function experimentRoutes(parts: AdminParts): AdminRoute[] {
  const { keeper, sessions, experiments, datasets, stage } = parts;
  const lab = { experiments, datasets, stage };
  const find = async (id: string, admin: Admin): Promise<ExperimentRecord> => {
    const record = await experiments.get(id);
    if (!mayReach(admin, record)) throw noSuchExperiment(id);
    return record;
  };
  const reading = { method: 'get', role: 'viewer', byTag: true } as const;
  const acting = { method: 'post', role: 'operator', byTag: true } as const;
  return [
    route({
      ...reading,
      name: 'listEvals',
      path: '/evals',
      summary: 'The evals in the config.',
      query: pageSchema.extend({ tag: entryName.optional() }),
      result: evalListSchema,
      async handle({ query: { tag, limit, offset }, admin }) {
        const evals = Object.entries((await lab.stage()).config.evals)
          .filter(([, { tags }]) => reaches(admin, tags) && (tag === undefined || tags.includes(tag)))
          .slice(offset, offset + limit)
          .map(([name, config]) => {
            const { description, tags, threshold, repeats, cases, file, dataset } = config;
            const source = {
              cases: cases?.length,
              file,
              dataset: typeof dataset === 'object' ? dataset.name : dataset,
            };
            return { name, description, tags, target: targetOf(config), threshold, repeats, ...source };
          });
        return { evals };
      },
    }),
    route({
      ...acting,
      name: 'startExperiments',
      path: '/experiments',
      summary: 'Runs an eval of the config, or any target on a stored dataset.',
      body: startSchema,
      result: listSchema,
      status: 201,
      noted: ({ body }) => ('eval' in body ? { eval: body.eval } : { dataset: body.dataset }),
      async handle({ body, admin }) {
        const plans: Plan[] = [];
        for (const order of ordersOf(body)) {
          await requireReach(parts, admin, order);
          plans.push(await planOf(lab, order));
        }
        return { experiments: (await keeper.start(plans, admin.name)).map(viewOf) };
      },
    }),
    route({
      ...reading,
      name: 'listExperiments',
      path: '/experiments',
      summary: 'The experiments, the latest first.',
      query: pageSchema.extend({
        eval: entryName.optional(),
        dataset: entryName.optional(),
        tag: entryName.optional(),
        state: z.enum(STATES).optional(),
      }),
      result: listSchema,
      async handle({ query, admin }) {
        const { tag, limit, offset } = query;
        const fits = (wanted: string | undefined, value: string | undefined): boolean =>
          wanted === undefined || wanted === value;
        const found = (await experiments.list())
          .filter((record) => mayReach(admin, record) && (tag === undefined || record.tags.includes(tag)))
          .map(viewOf)
          .filter(
            (one) =>
              fits(query.eval, one.eval) && fits(query.dataset, one.dataset?.name) && fits(query.state, one.state),
          );
        return { experiments: found.slice(offset, offset + limit) };
      },
    }),
    route({
      ...reading,
      name: 'getExperiment',
      path: '/experiments/:id',
      summary:
        'An experiment with its summary so far. With `after`, it waits up to 20 s for more runs than that, or the end.',
      query: z.object({ after: z.coerce.number().int().min(0).optional() }),
      result: experimentSchema,
      async handle({ params: { id }, query: { after = -1 }, admin, signal }) {
        const until = Date.now() + FOLLOW_MS;
        for (; ; await sleep(LOOK_MS, signal)) {
          const record = await find(id, admin);
          const over = Date.now() > until || signal.aborted || sessions.draining;
          if (over || record.done > after || viewOf(record).state !== 'running') return experiments.view(record);
        }
      },
    }),
    route({
      ...reading,
      name: 'listExperimentResults',
      path: '/experiments/:id/results',
      summary: "Each run of each case, with its answers and checks. One case's runs come with their spans.",
      query: pageSchema.extend({ status: z.enum(STATUSES).optional(), case: caseId.optional() }),
      result: resultsSchema,
      async handle({ params: { id }, query: { limit, offset, ...filter }, admin }) {
        await find(id, admin);
        return {
          results: await experiments.results(id, filter, { limit, skip: offset, spans: filter.case !== undefined }),
        };
      },
    }),
    route({
      ...reading,
      name: 'compareExperiments',
      path: '/experiments/:id/comparison',
      summary: 'An experiment against an earlier one, case by case, with the changes first.',
      query: pageSchema.extend({ baseline: z.string().max(100) }),
      result: comparedSchema,
      async handle({ params: { id }, query: { baseline, limit, offset }, admin }) {
        await Promise.all([find(id, admin), find(baseline, admin)]);
        const comparison = compare(await experiments.marks(baseline), await experiments.marks(id));
        const page = comparison.cases.slice(offset, offset + limit);
        const inputs = await experiments.inputs(
          id,
          page.map((one) => one.case),
        );
        return { ...comparison, cases: page.map((one) => ({ ...one, input: inputs.get(one.case) })) };
      },
    }),
    route({
      ...acting,
      name: 'cancelExperiment',
      path: '/experiments/:id/cancel',
      summary: 'Stops an experiment, and keeps its results.',
      result: experimentSchema,
      async handle({ params: { id }, admin }) {
        await find(id, admin);
        await experiments.halt(id, 'cancelled');
        return experiments.view(await experiments.get(id));
      },
    }),
    route({
      ...acting,
      name: 'resumeExperiment',
      path: '/experiments/:id/resume',
      summary: 'Runs what an experiment is missing, and with `errors=true`, what ended in an error.',
      query: z.object({ errors: z.stringbool().default(false) }),
      result: experimentSchema,
      handle: async ({ params: { id }, query, admin }) =>
        viewOf(await keeper.resume(await find(id, admin), query.errors)),
    }),
    route({
      ...acting,
      method: 'delete',
      role: 'owner',
      name: 'deleteExperiment',
      path: '/experiments/:id',
      summary: 'Deletes an experiment with its results.',
      result: z.object({}),
      async handle({ params: { id }, admin }) {
        await find(id, admin);
        await experiments.delete(id);
        return {};
      },
    }),
  ];
}

function ordersOf({ models: named, ...body }: z.output<typeof startSchema>): Order[] {
  return [...new Set(named ?? [undefined])].map((model) => {
    const chosen = model === undefined ? {} : { model };
    if (!('eval' in body)) return { settings: { ...body, ...chosen, tags: [] } };
    const { eval: name, ...settings } = body;
    return { eval: name, settings: { ...settings, ...chosen } };
  });
}
