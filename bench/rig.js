// Starts bots between the stand-ins, talks to them, and prints what was measured.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as standIns from './stand-ins.js';

/** Longer than traces and usage wait to be written. */
export const SETTLE_MS = 1100;
const ROUND_LIMIT_MS = 300_000;
/** Hostline's prompt holds at most 40 earlier turns. */
const MAX_USER_MESSAGES = 41;

export const percentile = (numbers, share) =>
  numbers.toSorted((a, b) => a - b)[Math.floor((numbers.length - 1) * share)];

/** Runs `measure` with fresh stand-ins, and ends every bot that it started. */
export async function withRig({ modelDelayMs, modelStreamMs, skipRepeats, profile }, measure) {
  const [telegram, model] = [await standIns.telegram(skipRepeats), await standIns.model(modelDelayMs, modelStreamMs)];
  const folder = mkdtempSync(join(tmpdir(), 'hostline-bench-'));
  const bots = [];
  let fail;
  const failed = new Promise((_, reject) => {
    fail = reject;
  });

  const start = (script, args, flags = []) => {
    const child = fork(new URL(script, import.meta.url), args, {
      execArgv: [...flags, '--import', new URL('./probe.js', import.meta.url).href],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
      timeout: ROUND_LIMIT_MS,
    });
    const exited = once(child, 'exit');
    let expected = false;
    exited.then(() => expected || fail(new Error(`${script} ended early`)));
    const bot = {
      usage: async () => child.send('usage') && (await once(child, 'message'))[0],
      stop(signal) {
        expected = true;
        child.kill(signal);
        return exited;
      },
    };
    bots.push(bot);
    return bot;
  };

  const rig = {
    floor: () => start('./floor.js', [telegram.url, model.url]),
    chatSdk: () => start('./peers/chat-sdk.js', [telegram.url, model.url]),
    langChain: () => start('./peers/langchain.js', [telegram.url, model.url]),
    hostline({ store = { path: '.' }, limits, traces } = {}) {
      const channel = { type: 'telegram', token: '1:bench', apiBase: telegram.url, allow: 'everyone' };
      const config = {
        server: { port: 0, logLevel: 'warn', adminToken: 'bench-admin-token' },
        store,
        traces,
        limits: { messagesPerMinute: 1000, loopExchanges: 1000, ...limits },
        models: { default: { baseUrl: model.url, model: 'bench' } },
        channels: { tg: { ...channel, pacing: false, streaming: false } },
        agents: { host: { persona: 'You help the platform team.' } },
      };
      if (bots.length === 0) writeFileSync(join(folder, 'hostline.yaml'), JSON.stringify(config));
      const flags = profile ? ['--cpu-prof', `--cpu-prof-dir=${profile}`] : [];
      return start('../dist/cli/main.js', ['start', '--config', folder], flags);
    },
    /** Gives the milliseconds until the answer. */
    async ask(chat, turn) {
      const askedAt = performance.now();
      const reply = await telegram.ask(chat, `How is the api service doing now? This is question ${turn}.`);
      if (Number(reply.split(' ').at(-1)) < Math.min(turn, MAX_USER_MESSAGES) || !/\d$/.test(reply))
        throw new Error(`the bot answered: ${reply}`);
      return performance.now() - askedAt;
    },
    /** Each chat asks again as soon as it is answered. */
    async load(chats, turns, idOf = (chat) => chat + 1) {
      const startedAt = performance.now();
      const latencies = [];
      await Promise.all(
        Array.from({ length: chats }, async (_, chat) => {
          for (let turn = 1; turn <= turns; turn++) latencies.push(await rig.ask(idOf(chat), turn));
        }),
      );
      return { latencies, perSecond: (latencies.length * 1000) / (performance.now() - startedAt) };
    },
  };

  try {
    return await Promise.race([measure(rig), failed]);
  } finally {
    await Promise.all(bots.map((bot) => bot.stop()));
    telegram.close();
    model.close();
    rmSync(folder, { recursive: true });
  }
}

/** Runs the contenders in turn, and prints each measure's medians. With more than one, also the first's ratio to the second. */
export async function compare(rounds, contenders) {
  const results = Object.keys(contenders).map(() => []);
  for (let count = 0; count < rounds; count++) {
    for (const [index, round] of Object.values(contenders).entries()) results[index].push(await round());
  }
  const rounded = (number) => Number(number.toPrecision(3));
  const rows = Object.keys(results[0][0]).map((measure) => {
    const medians = results.map((all) =>
      percentile(
        all.map((result) => result[measure]),
        0.5,
      ),
    );
    const cells = Object.keys(contenders).map((name, index) => [name, medians[index]]);
    if (medians.length > 1) cells.push(['Ratio', medians[0] / medians[1]]);
    return [
      measure,
      Object.fromEntries(cells.flatMap(([name, value]) => (value >= 0 ? [[name, rounded(value)]] : []))),
    ];
  });
  const table = Object.fromEntries(rows);
  console.table(table);
  return table;
}
