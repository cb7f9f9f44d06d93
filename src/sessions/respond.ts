import type { Answer } from '../agents/agents.js';
import { MINUTE } from '../core/time.js';
import type { TurnContext } from '../core/turn-context.js';
import { parseAgentArgument, parseCommand, runCommand } from './commands.js';
import type { SessionContext, Setup } from './context.js';
import type { Setting } from './directory.js';
import { loadHistory, storable } from './history.js';
import { judgeLoop, PAUSE_MINUTES } from './loop-guard.js';
import type { Ending } from './reply.js';
import type { Turn } from './turn.js';

/** Decides what a claimed turn says: a command's reply, a pause, or an agent's answer. */
export async function respond(
  context: SessionContext,
  { agents, config }: Setup,
  turn: Turn,
  setting: Setting,
  turnContext: TurnContext,
): Promise<Ending & { answer?: Answer }> {
  const { host, say } = setting;
  const { team } = agents.under(host);
  const history = await loadHistory(context, turn.conversation);
  const sender = turn.sender.id;
  const last = history.findLast((exchange) => exchange.sender === sender);
  const floor = last?.floor;

  const command = parseCommand(turn.text);
  const named = command?.name === 'agent' ? parseAgentArgument(command.argument, team) : undefined;
  const chosen = named?.known && named.text ? named : undefined;
  if (command && !chosen) return runCommand(command, { setting, team, floor, opened: turn.origin === 'opened' });

  const { receivedAt } = turn;
  const loop = judgeLoop(turn, last?.pace, config.limits.loopExchanges);
  if (loop.action !== 'answer') {
    if (loop.action === 'ignore') return { state: 'ignored' };
    const pace = { receivedAt, endedAt: Date.now(), streak: 0, pausedUntil: Date.now() + PAUSE_MINUTES * MINUTE };
    const label = say('refused.loopButton');
    return {
      state: 'ignored',
      reply: { text: say('refused.loop', { minutes: PAUSE_MINUTES }), choices: [{ label, text: turn.text }] },
      exchange: { sender, agent: host, messages: [], floor, pace },
      error: `paused ${sender}, who may be a bot in a loop`,
    };
  }

  const unseen = turn.attachment ? `\n[Also sent: ${turn.attachment}, which you cannot open.]` : '';
  const text = (chosen?.text ?? turn.mergedText ?? turn.text) + unseen;
  const answer = await agents.answer({ host, floor, chosen: chosen?.name, text, history, say }, turnContext);
  return {
    state: answer.failed ? 'failed' : 'answered',
    reply: { text: answer.text },
    error: answer.error,
    exchange: {
      sender,
      agent: answer.agent.name,
      messages: storable(answer.messages),
      floor: answer.floor,
      pace: { receivedAt, endedAt: Date.now(), streak: loop.streak },
    },
    answer,
  };
}
