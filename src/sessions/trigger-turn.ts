import { answerQuestion } from '../agents/answer.js';
import { signed, spokenOnly } from '../agents/prompt.js';
import type { TurnContext } from '../core/turn-context.js';
import { codeSpan, joinKey } from '../core/values.js';
import { readable } from '../text/as-text.js';
import type { SessionContext, Setup } from './context.js';
import type { Setting } from './directory.js';
import type { History } from './history.js';
import { post, queueUnprompted } from './post.js';
import type { Ending } from './reply.js';
import type { Exchange, Place, TriggerRequest, Turn, WorkflowRequest } from './turn.js';
import { runRequested } from './workflows/direct.js';

/** Queues an agent's run, or a workflow's. Starting it again with this key does nothing. */
export async function startTriggerTurn(
  context: SessionContext,
  to: Place,
  key: string,
  trigger: TriggerRequest,
  workflow?: WorkflowRequest,
): Promise<void> {
  const sender = { id: senderOf(trigger.name) };
  await queueUnprompted(context, to, key, { sender, origin: 'trigger', trigger, workflow });
}

/** What later prompts see of a firing. It leaves no floor and no pace. */
export function triggerExchange(
  { setup, redact }: SessionContext,
  { channel, address }: Place,
  request: Pick<TriggerRequest, 'name' | 'data'> & { prompt?: string },
  said: string,
): Exchange {
  const sender = senderOf(request.name);
  const text = questionOf(request);
  return {
    sender,
    agent: setup.directory.settingOf(channel, address, { id: sender })?.host ?? '',
    messages: [
      { role: 'user', text: redact(address.group ? signed(sender, text) : text) },
      { role: 'assistant', text: said },
    ],
  };
}

/** A trigger as a caller. Its roles are those of the config just now, and nothing in `people` applies to it. */
export function triggerSetting({ config, directory }: Setup, place: Place, name: string): Setting | undefined {
  const id = senderOf(name);
  const base = directory.settingOf(place.channel, place.address, { id });
  const { roles = [], agent, timezone = config.server.timezone } = config.triggers[name] ?? {};
  return (
    base && {
      ...base,
      // Nobody is waiting for a preview.
      policy: { ...base.policy, streaming: false },
      caller: { id, channel: place.channel, name: id, roles, attrs: {}, identity: id, timezone, trigger: name },
      selves: [id],
      allowed: true,
      host: agent ?? base.host,
    }
  );
}

/** Asks the trigger's own agent. The payload takes no part in routing, and nothing is read as a command. */
export async function answerTrigger(
  session: SessionContext,
  setup: Setup,
  turn: Turn,
  request: TriggerRequest,
  { host, say, caller }: Setting,
  { exchanges: history }: History,
  context: TurnContext,
): Promise<Ending> {
  if (turn.workflow) {
    const ending = await runRequested(setup, turn.workflow, say, context);
    // Quoted, so that the payload's words do not become the model's own.
    const said = `A workflow answered it: ${JSON.stringify(ending.spoken ?? readable(ending.reply?.text ?? ''))}`;
    return { ...ending, exchange: triggerExchange(session, turn, request, said) };
  }
  const { config, agents } = setup;
  const failed = (error: string): Ending => ({ state: 'failed', error });
  if (config.triggers[request.name]?.agent === undefined)
    return failed(`triggers.${request.name} no longer names an agent`);
  const { model, scripted } = agents.under(host).team.host;
  if (!model && !scripted) return failed(`${host} has no model to answer triggers.${request.name} with`);
  const whole = { text: questionOf(request) };
  const answer = await answerQuestion(
    agents,
    { host, chosen: host, text: request.prompt ?? '', whole, history, say },
    context,
  );
  // A fixed reply, as at a budget's cap, says nothing of the event. Nor does a Botkit agent that did not hear it.
  const unread = answer.messages.length === 0 || answer.text === say('features.unheard');
  const why = unread && `${host} gave no answer of its own: a budget is reached, or no handler replied`;
  return {
    state: answer.failed || unread ? 'failed' : 'answered',
    reply: { text: answer.text },
    error: [request.error, answer.error, why].filter(Boolean).join('; ') || undefined,
    // Results were fetched with the trigger's roles.
    exchange: unread
      ? triggerExchange(session, turn, request, answer.text || 'I gave no answer.')
      : { sender: caller.id, agent: answer.agent.name, messages: spokenOnly(answer.messages) },
  };
}

/** Before a trigger's turn waits for approval, which may take hours. Other turns have nothing to show. */
export async function showEventMeanwhile(context: SessionContext, turn: Turn): Promise<void> {
  const { id, trigger } = turn;
  if (trigger?.data === undefined) return;
  const exchange = triggerExchange(context, turn, { name: trigger.name, data: trigger.data }, 'I posted the event.');
  await post(context, { to: turn, key: `event of ${id}`, reply: { text: trigger.fallback }, exchange });
}

/** However a trigger's turn ends without an answer, the chat still learns of the event. Other turns pass as they are. */
export function withEventShown(context: SessionContext, turn: Turn, ending: Ending): Ending {
  const { trigger } = turn;
  if (!trigger || ending.state === 'answered') return ending;
  const note = context.setup.directory.sayOn(turn.channel)('trigger.unanswered', { name: codeSpan(trigger.name) });
  // "Your message waited too long" would be said to nobody.
  const reason = ending.state !== 'expired' && ending.reply?.text;
  return {
    ...ending,
    reply: { text: [trigger.fallback, note, reason].filter(Boolean).join('\n\n') },
    exchange: ending.exchange ?? triggerExchange(context, turn, trigger, note),
  };
}

function senderOf(name: string): string {
  return joinKey('trigger', name);
}

function questionOf({ name, prompt, data }: { name: string; prompt?: string; data?: string }): string {
  return [`[The trigger ${name} fired. No person wrote this.]`, prompt, data].filter(Boolean).join('\n');
}
