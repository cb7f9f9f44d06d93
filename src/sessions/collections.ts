import type { Store } from '../store/store.js';
import { approvalSpec } from './approvals/approval.js';
import type { SessionContext } from './context.js';
import { accountSpec, linkCodeSpec } from './identity/account.js';
import { passiveReplySpec } from './passive-reply.js';
import { sentMessageSpec } from './sent-message.js';
import { caseSpec } from './takeover/case.js';
import { turnSpec } from './turn.js';
import { questionSpec } from './workflows/question.js';

/** Those that the parts of the session layer use as they are. */
export type SharedCollections = Pick<
  SessionContext,
  'turns' | 'sentMessages' | 'passiveReplies' | 'approvals' | 'accounts' | 'linkCodes' | 'cases' | 'questions'
>;

export async function openSharedCollections(store: Store): Promise<SharedCollections> {
  return {
    turns: await store.collection(turnSpec),
    sentMessages: await store.collection(sentMessageSpec),
    passiveReplies: await store.collection(passiveReplySpec),
    approvals: await store.collection(approvalSpec),
    accounts: await store.collection(accountSpec),
    linkCodes: await store.collection(linkCodeSpec),
    cases: await store.collection(caseSpec),
    questions: await store.collection(questionSpec),
  };
}
