import { RequestError } from '../../core/errors.js';
import { guardsOf } from '../../evals/experiments/plan.js';
import type { ExperimentRecord, Order } from '../../evals/experiments/records.js';
import type { AdminParts } from './parts.js';
import { requireOwnVersion } from './prompt-routes.js';
import { type Admin, reaches } from './route.js';

export function mayReach(admin: Admin, { guards }: Pick<ExperimentRecord, 'guards'>): boolean {
  return guards.every((tags) => reaches(admin, tags));
}

/** It comes before the cases are checked, whose faults would tell of them. So would the names that a 404 suggests. */
export async function requireReach(parts: AdminParts, admin: Admin, order: Order): Promise<void> {
  if (admin.tags === undefined) return;
  const guards = await guardsOf(parts, order).catch((error) => {
    if (!(error instanceof RequestError)) throw error;
  });
  if (!guards || !mayReach(admin, { guards }))
    throw new RequestError(403, 'The eval, or else both the target and the dataset, must carry one of your tags.');
  const { prompt } = order.settings;
  if (typeof prompt === 'object' && 'name' in prompt) await requireOwnVersion(parts, admin, prompt);
}
