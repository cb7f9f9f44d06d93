import { type Answer, answerQuestion } from '../agents/answer.js';
import { signed } from '../agents/prompt.js';
import { MINUTE } from '../core/time.js';
import type { TurnContext } from '../core/turn-context.js';
import { parseAgentArgument, runBasicCommand } from './commands/basic.js';
import { commandOf, runConfiguredCommand } from './commands/configured.js';
import { moreHelp } from './commands/help.js';
import type { BasicName } from './commands/parse.js';
import type { SessionContext, Setup } from './context.js';
import type { Setting } from './directory.js';
import { refuseInput } from './guard/check.js';
import { type History, storable } from './history.js';
import { judgeLoop, PAUSE_MINUTES } from './loop-guard.js';
import { runMemoryCommand } from './memory/commands.js';
import { resetConversation } from './memory/recaps.js';
import { outlast, persist } from './persist.js';
import { readMessage } from './reading.js';
import { asHistory, type Ending } from './reply.js';
import { answerTrigger } from './trigger-turn.js';
import type { Exchange, Turn } from './turn.js';
import { dropQuestions, takeAnswer } from './workflows/answering.js';
import { hasBegunRun } from './workflows/closing.js';
import { answerRequest } from './workflows/direct.js';

/** Decides what a claimed turn says: a command's reply, a pause, or an agent's answer. */
export async function respond(
  context: SessionContext,
  setup: Setup,
  turn: Turn,
  setting: Setting,
  past: History,
  turnContext: TurnContext,
): Promise<Ending & { answer?: Answer }> {
  if (turn.trigger) return answerTrigger(context, setup, turn, turn.trigger, setting, past, turnContext);
  if (turn.workflow)
    return answerRequest(setup, { ...turn.workflow, asked: turn.text }, past.floor, setting, turnContext);
  const { agents, config } = setup;
  const { host, say } = setting;
  const sender = turn.sender.id;
  const { exchanges: history, floor, pace } = past;
  const written = turn.mergedText ?? turn.text;

  const begun = hasBegunRun(turn);
  const loop = judgeLoop(turn, begun ? undefined : pace, config.limits.loopExchanges);
  if (loop.action === 'ignore') return { state: 'ignored' };
  // Every reply counts toward the sender's pace, or a bot that sends pictures or commands would loop for ever.
  const exchange = (fields?: Partial<Exchange>, pausedUntil?: number): Exchange => ({
    sender,
    agent: host,
    messages: [],
    floor,
    ...fields,
    pace: { receivedAt: turn.receivedAt, endedAt: Date.now(), streak: loop.streak, pausedUntil },
  });
  if (loop.action === 'pause') {
    const choices = [{ label: say('refused.loopButton'), text: written || '/help', owner: sender }];
    return {
      state: 'ignored',
      reply: { text: say('refused.loop', { minutes: PAUSE_MINUTES }), choices },
      exchange: exchange({}, Date.now() + PAUSE_MINUTES * MINUTE),
      error: `paused ${sender}, who may be a bot in a loop`,
    };
  }

  const { team } = agents.under(host);
  const command = commandOf(turn, config);
  const refuse = (text: string): Promise<string | undefined> => refuseInput(context, turn, setting, text, turnContext);
  const refusal = !begun && (await refuse(command ? command.argument : written));
  if (refusal) return { state: 'ignored', reply: { text: refusal }, exchange: exchange() };
  if (command?.kind === 'configured') {
    const ending = await runConfiguredCommand(setup, command, setting, turnContext);
    // So that a follow-up question finds what the command gave.
    const asked = context.redact(turn.address.group ? signed(setting.caller.name, turn.text) : turn.text);
    const messages = [{ role: 'user', text: asked } as const, asHistory(ending)];
    return { ...ending, exchange: exchange({ messages }) };
  }
  if (command?.kind === 'memory') {
    const text = await outlast(context, () => runMemoryCommand(context, setup, turn, setting, command, turnContext));
    return { state: 'answered', reply: { text }, exchange: exchange() };
  }
  const named = command?.name === 'agent' ? parseAgentArgument(command.argument, team) : undefined;
  const chosen = named?.known && named.text ? named : undefined;
  const obey = (command: { name: BasicName; argument: string }): Ending => {
    const [opened, keepsSlash] = [turn.origin === 'opened', context.capabilitiesOf(turn.channel)?.keepsSlash];
    const { reply, changes } = runBasicCommand(command, {
      setting,
      team,
      floor,
      opened,
      keepsSlash,
      moreHelp: () => moreHelp(setup, setting),
    });
    return reply.text ? { state: 'answered', reply, exchange: exchange(changes) } : { state: 'ignored' };
  };
  if (command?.name === 'reset') await agents.endDialogs(setting, 'all');
  if (command?.name === 'reset') await persist(context, () => dropQuestions(context, turn));
  if (command?.name === 'reset') await outlast(context, () => resetConversation(context, turn));
  if (command?.kind === 'basic' && !chosen) return obey(command);

  const reader = { context, turn, turnContext, senses: agents.senses, team, say, refuse };
  const { words, text, images, notes, errors } = await readMessage(reader, chosen?.text ?? written, history);
  if (text === '' && notes.length === 0) return obey({ name: 'help', argument: '' });
  if (text === '') {
    const error = errors.join('; ') || undefined;
    return { state: error ? 'failed' : 'ignored', reply: { text: notes.join('\n\n') }, error, exchange: exchange() };
  }

  const taken =
    context.runs.inUse && !chosen && (await persist(context, () => takeAnswer(context, turn, words || text)));
  if (taken && taken !== 'taken')
    return { state: 'ignored', reply: { text: say(`workflow.${taken}`) }, exchange: exchange() };
  if (taken) return { state: 'answered', exchange: exchange() };

  const whole = { text, images: images.length > 0 ? images : undefined };
  const answer = await answerQuestion(
    agents,
    { host, floor, chosen: chosen?.name, text: words, whole, history, say },
    turnContext,
  );
  const { agent, messages } = answer;
  return {
    state: answer.failed ? 'failed' : 'answered',
    reply: { text: [answer.text, ...notes].join('\n\n'), choices: answer.choices },
    error: [answer.error ?? [], errors].flat().join('; ') || undefined,
    exchange: exchange({
      agent: agent.name,
      messages: storable(messages),
      floor: answer.floor,
      parentId: turn.parentId,
      under: turn.under,
    }),
    answer,
  };
}
