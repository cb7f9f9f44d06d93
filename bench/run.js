// Runs the same load on Hostline and on the floor. docs/performance.md gives the method.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import * as standIns from './stand-ins.js';

const option = (fallback) => ({ type: 'string', default: fallback });
const { values } = parseArgs({
  options: { chats: option('200'), turns: option('10'), rounds: option('3'), profile: { type: 'string' } },
});
const [chats, turns, rounds] = [values.chats, values.turns, values.rounds].map(Number);
const QUIET_MESSAGES = 100;
const ROUND_LIMIT_MS = 300_000;
/** Hostline's prompt holds at most 40 earlier turns. */
const MAX_USER_MESSAGES = 41;

const BOTS = {
  hostline(folder, apiBase, baseUrl) {
    const config = {
      server: { port: 0, logLevel: 'warn' },
      store: { path: '.' },
      limits: { messagesPerMinute: Math.max(30, turns) },
      models: { default: { baseUrl, model: 'bench' } },
      channels: {
        tg: { type: 'telegram', token: '1:bench', apiBase, allow: 'everyone', pacing: false, streaming: false },
      },
      agents: { host: { persona: 'You help the platform team.' } },
    };
    writeFileSync(join(folder, 'hostline.yaml'), JSON.stringify(config));
    return ['../dist/cli/main.js', 'start', '--config', folder];
  },
  floor: (_folder, apiBase, baseUrl) => ['./floor.js', apiBase, baseUrl],
};

const percentile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor((numbers.length - 1) * share)];

async function round(name) {
  const [telegram, model] = [await standIns.telegram(), await standIns.model()];
  const folder = mkdtempSync(join(tmpdir(), 'hostline-bench-'));
  const [script, ...args] = BOTS[name](folder, telegram.url, model.url);
  const profiling = values.profile && name === 'hostline' ? ['--cpu-prof', `--cpu-prof-dir=${values.profile}`] : [];
  const startedAt = performance.now();
  const bot = fork(new URL(script, import.meta.url), args, {
    execArgv: [...profiling, '--import', new URL('./probe.js', import.meta.url).href],
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    timeout: ROUND_LIMIT_MS,
  });
  const exited = once(bot, 'exit');
  const usage = async () => bot.send('usage') && (await once(bot, 'message'))[0];
  const timed = async (chat, turn) => {
    const askedAt = performance.now();
    const reply = await telegram.ask(chat, `How is the api service doing now? This is question ${turn}.`);
    if (Number(reply.split(' ').at(-1)) < Math.min(turn, MAX_USER_MESSAGES) || !/\d$/.test(reply))
      throw new Error(`${name} answered: ${reply}`);
    return performance.now() - askedAt;
  };

  async function measure() {
    await timed(-1, 1);
    const firstReplyMs = performance.now() - startedAt;
    const before = await usage();
    const loadedAt = performance.now();
    const latencies = [];
    await Promise.all(
      Array.from({ length: chats }, async (_, chat) => {
        for (let turn = 1; turn <= turns; turn++) latencies.push(await timed(chat + 1, turn));
      }),
    );
    const seconds = (performance.now() - loadedAt) / 1000;
    // Work that is put off, such as writing traces, counts too.
    await sleep(500);
    const after = await usage();
    const quiet = [];
    for (let chat = 1; chat <= QUIET_MESSAGES; chat++) quiet.push(await timed(chats + chat, 1));
    return {
      'CPU per message, ms': (after.cpuMs - before.cpuMs) / latencies.length,
      'Messages per second': latencies.length / seconds,
      'Latency under load, p50 ms': percentile(latencies, 0.5),
      'Latency under load, p99 ms': percentile(latencies, 0.99),
      'Latency of one message, p50 ms': percentile(quiet, 0.5),
      'Start to first reply, ms': firstReplyMs,
      'Memory when idle, MB': before.rssMb,
      'Memory at peak, MB': after.peakMb,
    };
  }

  try {
    return await Promise.race([measure(), exited.then(() => Promise.reject(new Error(`${name} ended early`)))]);
  } finally {
    bot.kill();
    await exited;
    telegram.close();
    model.close();
    rmSync(folder, { recursive: true });
  }
}

const results = { hostline: [], floor: [] };
for (let count = 0; count < rounds; count++) {
  for (const name of Object.keys(BOTS)) results[name].push(await round(name));
}

const rounded = (number) => Number(number.toPrecision(3));
console.log(
  `${chats} chats x ${turns} turns, median of ${rounds} rounds. Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}.`,
);
console.table(
  Object.fromEntries(
    Object.keys(results.floor[0]).map((measure) => {
      const [hostline, floor] = Object.values(results).map((all) =>
        percentile(
          all.map((result) => result[measure]),
          0.5,
        ),
      );
      return [measure, { Hostline: rounded(hostline), Floor: rounded(floor), Ratio: rounded(hostline / floor) }];
    }),
  ),
);
