import type { Aide } from '../core/aid.js';
import type { Gate } from '../skills/gate.js';
import type { Say } from '../text/messages.js';
import type { Redact } from '../text/redactor.js';
import type { Team } from './team.js';

/** What the runs of one turn share. */
export interface TurnWork {
  team: Team;
  gate: Gate;
  aides: Aide[];
  redact: Redact;
  say: Say;
  /** The person's own words, without their name, quote or attachments. */
  words: string;
  hopsLeft: number;
}
