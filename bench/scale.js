// Whether a message costs more on a full store or among many chats, and what many waiting conversations take.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openStore } from '../dist/open-store.js';
import { turnSpec } from '../dist/sessions/turn.js';
import { createLogger } from '../dist/text/logger.js';
import { compare, SETTLE_MS, withRig } from './rig.js';

const [AT_ONCE, TURNS_PER_CHAT, DAY, STREAM_MS] = [20_000, 10, 86_400_000, 5000];
/** Stored chats have ids this far apart, so that those of the load can lie among them. */
const GAP = 100;
const ANSWER = 'The api service is healthy: 3 of 3 replicas are ready, and no alert has fired in the last hour.';

async function fill(folder, count) {
  const store = await openStore({ kind: 'embedded', folder }, createLogger('silent', String));
  const turns = await store.collection(turnSpec);
  const start = Date.now() - 60 * DAY;
  const turnAt = (index) => {
    const chat = String(GAP * (1 + Math.floor(index / TURNS_PER_CHAT)));
    const [conversation, receivedAt] = [`tg:${chat}:`, start + Math.floor((index / count) * 59 * DAY)];
    const text = `How is the api service doing now? This is question ${index}.`;
    const messages = [
      { role: 'user', text },
      { role: 'assistant', text: ANSWER },
    ];
    return {
      ...{ id: `tg:2000000000:${chat}:${index}`, conversation, history: conversation, channel: 'tg', receivedAt, text },
      ...{
        address: { chat, group: false },
        sender: { id: chat, name: 'User' },
        state: 'answered',
        epoch: 1,
        revision: 0,
      },
      exchange: { sender: chat, agent: 'host', messages },
      parts: [{ state: 'sent', queuedAt: receivedAt, markup: ANSWER }],
      expiresAt: receivedAt + 90 * DAY,
    };
  };
  for (let first = 0; first < count; first += AT_ONCE)
    await Promise.all(
      Array.from({ length: Math.min(AT_ONCE, count - first) }, (_, n) => turns.insert(turnAt(first + n))),
    );
  await store.close();
}

function cost(chats, turns, { store, idOf = (chat) => chat + 1, atOnce = chats } = {}) {
  return withRig({}, async (rig) => {
    const bot = rig.hostline({ store });
    await rig.ask(idOf(chats), 1);
    const before = await bot.usage();
    for (let first = 0; first < chats; first += atOnce) await rig.load(atOnce, turns, (chat) => idOf(first + chat));
    await sleep(SETTLE_MS);
    return { 'CPU per message, ms': ((await bot.usage()).cpuMs - before.cpuMs) / (chats * turns) };
  });
}

function wait(chats, limits) {
  return withRig({ modelStreamMs: STREAM_MS }, async (rig) => {
    const bot = rig.hostline({ limits });
    const { latencies } = await rig.load(chats, 1);
    return {
      Answered: latencies.length,
      'Slowest answer, s': Math.max(...latencies) / 1000,
      'Memory at peak, MB': (await bot.usage()).peakMb,
    };
  });
}

export async function run({ chats, turns, rounds, stored, waiting }) {
  const folder = mkdtempSync(join(tmpdir(), 'hostline-bench-'));
  try {
    await fill(folder, stored);
    const stride = GAP * Math.max(1, Math.floor(stored / TURNS_PER_CHAT / chats));
    let round = 0;
    const onFull = () => {
      const offset = ++round;
      return cost(chats, turns, { store: { path: folder }, idOf: (chat) => chat * stride + offset });
    };
    await compare(rounds, { [`${stored} stored turns`]: onFull, None: () => cost(chats, turns) });
  } finally {
    rmSync(folder, { recursive: true });
  }
  // The same number of messages either way, since a short run is mostly warm-up.
  await compare(rounds, {
    [`${chats * 10} chats at once`]: () => cost(chats * 10, turns),
    [`${chats} at a time`]: () => cost(chats * 10, turns, { atOnce: chats }),
  });
  console.log(`${waiting} conversations at once, on a model that streams for ${STREAM_MS / 1000} s. One round.`);
  await compare(1, {
    [`concurrentTurns: ${waiting}`]: () => wait(waiting, { concurrentTurns: waiting }),
    Default: () => wait(waiting),
  });
}
