import { createInterface, type Interface } from 'node:readline';
import { TerminalAdapter } from '../adapters/terminal/adapter.js';
import { type App, openApp } from '../app.js';
import type { Button } from '../core/message.js';
import type { ChannelPlan } from '../sessions/sessions.js';
import { settled } from '../sessions/settled.js';
import { turnIdOf } from '../sessions/turn.js';
import { IN_MEMORY } from '../store/store.js';
import { inputLines } from './input-lines.js';
import { copyStoredKnowledge, indexHere } from './knowledge-copy.js';
import { type CommonOptions, print, warn } from './options.js';
import { storedPromptVersions } from './prompt-versions.js';
import { loadSeated, TERMINAL } from './terminal-seat.js';

interface Said {
  turn: string;
  text: string;
  choices: string[];
}

/** Runs the real pipeline on a store in memory, so it works beside a running server and touches no channel. */
export async function chat(options: CommonOptions & { as?: string; in?: string }): Promise<number> {
  const { loaded, seat } = loadSeated(options);
  const interactive = Boolean(process.stdin.isTTY) && !options.json;

  let lines: Interface | undefined;
  const said: Said[] = [];
  const show = (text: string, buttons: Button[], { key }: { key: string }): void => {
    if (options.json) said.push({ turn: key.replace(/#\d+$/, ''), text, choices: buttons.map(({ label }) => label) });
    if (options.json || (interactive && !lines)) return;
    const choices = buttons.map(({ label }, index) => `\n  ${interactive ? `[${index + 1}]` : '-'} ${label}`).join('');
    print(interactive ? `\r\x1b[K${text}${choices}\n` : text + choices);
    lines?.prompt(true);
  };
  let terminal!: TerminalAdapter;
  const plan: ChannelPlan = {
    name: TERMINAL,
    signature: '',
    async create(context) {
      terminal = new TerminalAdapter(context, seat.address, seat.sender, show);
      return terminal;
    },
  };
  const app = await openApp(loaded, {
    location: IN_MEMORY,
    standIn: { config: seat.config, plans: [plan] },
    promptVersions: storedPromptVersions(options),
    fill: (store) => copyStoredKnowledge(options, Object.keys(loaded.config.knowledge), store),
  });
  app.log.level = loaded.config.server.logLevel === 'debug' ? 'debug' : 'error';
  await app.sessions.start();
  try {
    await indexHere(app.knowledge);
    if (!interactive) return await answerLines(app, terminal, said, options.json);
    lines = createInterface({ input: process.stdin, output: process.stdout, prompt: `${seat.sender.id}> ` });
    await converse(lines, terminal);
    lines = undefined;
    // Nobody is left to read a running answer.
    await terminal.submit({ text: '/stop' });
    return 0;
  } finally {
    await app.close();
  }
}

async function converse(lines: Interface, terminal: TerminalAdapter): Promise<void> {
  print('Type a message, /help, or the number of a choice. Ctrl-D leaves.\n');
  void terminal.submit({ text: '', opened: true });
  lines.prompt();
  for await (const line of lines) {
    const button = /^\d$/.test(line.trim()) ? terminal.buttons[Number(line) - 1] : undefined;
    if (line.trim() === '') lines.prompt();
    else await terminal.submit({ text: line, button: button?.data });
  }
  print('');
}

/** One message per line, each answered before the next. Gives 1 if any was not. */
async function answerLines(app: App, terminal: TerminalAdapter, said: Said[], json = false): Promise<number> {
  const { records } = app.sessions;
  let exitCode = 0;
  let waiting: string[] = [];
  const past = new Set<string>();
  for await (const line of inputLines()) {
    if (line.trim() === '') continue;
    // An answer lets an earlier turn go on, and what becomes of that is this line's outcome.
    const ids = [...waiting, turnIdOf(TERMINAL, await terminal.submit({ text: line }))];
    waiting = await settled(app.sessions, ids, { onPause: () => warn('A workflow is waiting for time to pass.') });
    const ended = await Promise.all(ids.filter((id) => !waiting.includes(id)).map((id) => records.turn(id)));
    const troubled = ended.find((turn) => turn && turn.state !== 'answered' && turn.state !== 'cancelled');
    const { state = 'answered', agent, error } = troubled ?? ended.find((turn) => turn?.state === 'answered') ?? {};
    if (state !== 'answered') exitCode = 1;
    // Follow-up questions can come after their line has been printed.
    const messages = said.splice(0).filter(({ turn }) => !past.has(turn));
    for (const turn of ended) if (turn) past.add(turn.id);
    const text = messages.map(({ text }) => text).join('\n\n');
    const choices = messages.at(-1)?.choices;
    if (json) print(JSON.stringify({ state, agent, text, choices: choices?.length ? choices : undefined, error }));
  }
  return exitCode;
}
