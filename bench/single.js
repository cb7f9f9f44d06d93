// The same load on Hostline and on the floor, on its peers, and on Hostline without traces.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { compare, percentile, SETTLE_MS, withRig } from './rig.js';

const QUIET_MESSAGES = 100;
const PAUSE_MS = 20;
const FIRST_CHAT = 1_000_000_000;

export async function run({ chats, turns, rounds, profile, tracing, peers }) {
  const round = (kind, config) => () =>
    withRig({ profile }, async (rig) => {
      const startedAt = performance.now();
      const bot = rig[kind](config);
      await rig.ask(FIRST_CHAT, 1);
      const firstReplyMs = performance.now() - startedAt;
      const before = await bot.usage();
      const { latencies, perSecond } = await rig.load(chats, turns);
      // Work that is put off, such as writing traces, counts too.
      await sleep(SETTLE_MS);
      const after = await bot.usage();
      const quiet = [];
      for (let chat = 1; chat <= QUIET_MESSAGES; chat++) quiet.push(await rig.ask(chats + chat, 1));
      const paused = [];
      for (let chat = 1; chat <= QUIET_MESSAGES; chat++)
        paused.push(await sleep(PAUSE_MS).then(() => rig.ask(chats + QUIET_MESSAGES + chat, 1)));
      return {
        'CPU per message, ms': (after.cpuMs - before.cpuMs) / latencies.length,
        'Messages per second': perSecond,
        'Latency under load, p50 ms': percentile(latencies, 0.5),
        'Latency under load, p99 ms': percentile(latencies, 0.99),
        'Latency of one message, p50 ms': percentile(quiet, 0.5),
        'The same after a pause, p50 ms': percentile(paused, 0.5),
        'Start to first reply, ms': firstReplyMs,
        'Memory when idle, MB': before.rssMb,
        'Memory at peak, MB': after.peakMb,
      };
    });
  if (peers) {
    installPeers();
    const others = { 'Chat SDK': round('chatSdk'), LangChain: round('langChain'), Floor: round('floor') };
    return compare(rounds, { Hostline: round('hostline'), ...others });
  }
  if (!tracing) await compare(rounds, { Hostline: round('hostline'), Floor: round('floor') });
  const { Traced, Untraced } = (
    await compare(rounds, { Traced: round('hostline'), Untraced: round('hostline', { traces: { enabled: false } }) })
  )['CPU per message, ms'];
  console.log(`Tracing takes ${(100 * (1 - Untraced / Traced)).toFixed(1)}% of the CPU per message.`);
}

function installPeers() {
  const cwd = new URL('./peers/', import.meta.url);
  if (!existsSync(new URL('node_modules', cwd))) execSync('npm ci', { cwd, stdio: ['ignore', 2, 2] });
}
