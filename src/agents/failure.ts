import { TimeoutError } from '../core/time.js';
import { ModelError } from '../models/model-error.js';

/** Why an agent gave no answer. The message is for admins; `kind` selects what the person is told. */
export class AgentFailure extends Error {
  constructor(
    readonly kind: 'model' | 'steps' | 'time' | 'unknownOutcome',
    readonly agent: string,
    message: string,
    /** The write whose outcome is unknown. */
    readonly call: string = '',
  ) {
    super(message);
  }
}

/** Gives other errors back as they are. */
export function asAgentFailure(error: unknown, agent: string): unknown {
  if (error instanceof ModelError) return new AgentFailure('model', agent, error.message);
  return error instanceof TimeoutError ? new AgentFailure('time', agent, `${agent} ${error.message}`) : error;
}
