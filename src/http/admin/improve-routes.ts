import type { z } from 'zod';
import { describeError, RequestError } from '../../core/errors.js';
import { HOUR, withTimeout } from '../../core/time.js';
import { planOf } from '../../evals/experiments/plan.js';
import type { Order } from '../../evals/experiments/records.js';
import {
  type Improvement,
  type ImproveOrder,
  type ImproveProgress,
  improveSchema,
} from '../../evals/improve-schema.js';
import { evalSchema } from '../../evals/schema.js';
import { serviceMeter } from '../../sessions/budgets/spending.js';
import { EventStream } from '../event-stream.js';
import { requireReach } from './experiment-access.js';
import type { AdminParts } from './parts.js';
import { reachedPrompt } from './prompt-routes.js';
import { type AdminRoute, route } from './route.js';

const MAX_AT_ONCE = 2;

export type ImproveRequest = z.input<typeof improveSchema>;
export type ImproveResult = Improvement;
/** The data of each event of the stream, by its name. `done` or `error` is the last. */
export interface ImproveEvents {
  progress: ImproveProgress;
  done: Improvement;
  error: { error: string };
}

export function improveRoutes(parts: AdminParts): AdminRoute[] {
  let running = 0;
  return [
    route({
      name: 'improvePrompt',
      method: 'post',
      path: '/prompts/:name/improve',
      summary:
        'Proposes a revision from failing cases, and scores it on others. It saves nothing. Server-sent events: `progress`, then `done` or `error`.',
      role: 'operator',
      byTag: true,
      body: improveSchema,
      gives: ['text/event-stream'],
      noted: ({ body }) => ({ eval: body.eval, dataset: body.dataset }),
      async handle({ params: { name }, body, admin, signal: gone, response }) {
        reachedPrompt(parts, admin, name);
        const order = orderOf(name, body);
        await requireReach(parts, admin, order);
        const { improve, planImprovement } = await import('../../evals/improve.js');
        const plan = planImprovement(name, await planOf(parts, order), body);
        if (running >= MAX_AT_ONCE)
          throw new RequestError(429, `${MAX_AT_ONCE} prompts are being improved. Try again when one is done.`);

        const { context } = parts.sessions;
        const stream = new EventStream(response);
        const meter = serviceMeter(context, 'eval', admin.name);
        const onProgress = (progress: ImproveProgress): void => stream.send(progress, 'progress');
        running++;
        try {
          const stopped = AbortSignal.any([gone, context.draining]);
          const work = (signal: AbortSignal) => improve(plan, { signal, payer: admin.name, meter, onProgress });
          stream.send(await withTimeout(HOUR, stopped, work), 'done');
        } catch (error) {
          const cause = context.draining.aborted ? 'The server is shutting down.' : describeError(error);
          stream.send({ error: context.redact(cause) }, 'error');
        } finally {
          running--;
          stream.end();
        }
      },
    }),
  ];
}

function orderOf(name: string, { eval: named, seed: _, heldOut: __, proposer: ___, ...settings }: ImproveOrder): Order {
  if (named !== undefined) return { eval: named, settings };
  return { settings: { ...evalSchema.parse({}), ...settings, ...(!settings.agent && { prompt: name }) } };
}
