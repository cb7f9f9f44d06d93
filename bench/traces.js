// Searches a store that holds a million spans, on both set-ups.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import '../test/support/loopback-only.js';
import { openStore } from '../dist/open-store.js';
import { createLogger } from '../dist/text/logger.js';
import { SEGMENT_SIZE } from '../dist/traces/search/shards.js';
import { encodeSpans, ROOT_SPAN } from '../dist/traces/spans.js';
import { TraceStore } from '../dist/traces/trace-store.js';
import { startMongo, startRedis, whyNoServers } from '../test/support/servers.js';
import { percentile } from './rig.js';

const STEPS = ['intake', 'route', 'agent', 'model', 'send'];
const [PAGE, RUNS, FLUSHED, DAY] = [50, 5, 500, 86_400_000];
const START = Date.now() - 13 * DAY;

/** One trace in 20,000 has the rare values. `docs` never fails, and `word1` and `word2` never meet. */
const SEARCHES = {
  'No filter': {},
  'One hour, a week ago': { since: START + 6 * DAY, until: START + 6 * DAY + DAY / 24 },
  'Common channel': { channel: 'slack' },
  'One person of 5,000': { person: 'person77' },
  'Rare tag': { tag: 'incident' },
  'Rare latency': { minMs: 60_000 },
  'Absent cost': { minCost: 5 },
  'Absent feedback': { feedback: 'bad' },
  'Common word': { text: 'word3' },
  'Rare word': { text: 'zeppelin' },
  'Absent word': { text: 'unheard' },
  'Rare Chinese': { text: '支付网关超时' },
  'Absent Chinese': { text: '数据库回滚' },
  'Two common words that never meet': { text: 'word1 word2' },
  'Five common filters that never meet': {
    channel: 'slack',
    status: 'error',
    agent: 'docs',
    minMs: 500,
    text: 'word3',
  },
};

function* traces(count) {
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  // Evenly spread logarithms, as with the words of a language.
  const rank = (most) => Math.floor(3 * (most / 3) ** random());
  const english = (words) => Array.from({ length: words }, () => `word${rank(30_000)}`).join(' ');
  const chinese = (words) => Array.from({ length: words * 2 }, () => String.fromCharCode(0x4e00 + rank(3000))).join('');
  for (let index = 0; index < count; index++) {
    const rare = index % 20_000 === 7;
    const speak = index % 3 === 0 ? chinese : english;
    const agent = ['host', 'ops', 'docs'][Math.floor(random() * 3)];
    const startedAt = Math.floor(START + (index / count) * 13 * DAY);
    const attributes = {
      ...{ state: 'answered', channel: index % 4 ? 'slack' : 'lark', person: `person${index % 5000}`, agent },
      error: agent !== 'docs' && random() < 0.2 ? 'the model is down' : undefined,
      tags: rare ? ['incident'] : [],
      input: `word${1 + (index % 2)} ${speak(12)}${rare ? ' zeppelin 支付网关超时' : ''}`,
      output: speak(50),
    };
    const ms = rare ? 90_000 : Math.floor(random() * 5000);
    const spans = [
      { id: ROOT_SPAN, kind: 'turn', name: 'chat', startedAt, ms, attributes },
      ...STEPS.map((kind) => ({
        ...{ id: kind, parent: ROOT_SPAN, kind, name: agent, startedAt, ms: 1 },
        attributes: kind === 'model' ? { inputTokens: 900, outputTokens: 80, cost: random() / 100 } : {},
      })),
    ];
    yield {
      id: `batch${index}`,
      trace: `chat:bot:${index % 5000}:${index}`,
      json: encodeSpans(spans, String).json,
      spans,
    };
  }
}

async function measure(location, count) {
  const store = await openStore(location, createLogger('silent', String));
  try {
    const stored = await TraceStore.open(store);
    let written = [];
    const flush = async () => {
      await stored.write(written, Date.now() + DAY);
      written = [];
      if (stored.segments.hasDue) await stored.segments.sealDue();
    };
    for (const trace of traces(count)) if (written.push(trace) === FLUSHED) await flush();
    await flush();
    const results = {};
    for (const [name, filter] of Object.entries(SEARCHES)) {
      const times = [];
      let page;
      const before = process.cpuUsage();
      for (let run = 0; run < RUNS; run++) {
        const startedAt = performance.now();
        page = await stored.search(filter, PAGE);
        times.push(performance.now() - startedAt);
      }
      const { user, system } = process.cpuUsage(before);
      const found = page.traces.length + (page.partial ? ', stopped early' : '');
      results[name] = {
        found,
        median: Math.round(percentile(times, 0.5)),
        slowest: Math.round(Math.max(...times)),
        cpu: Math.round((user + system) / 1000 / RUNS),
      };
    }
    return results;
  } finally {
    await store.close();
  }
}

export async function run({ spans, cluster }) {
  // The worst time to search: the part that has no index yet is nearly full.
  const count = Math.ceil(spans / (STEPS.length + 1) / SEGMENT_SIZE) * SEGMENT_SIZE - 1;
  console.log(
    `${count * (STEPS.length + 1)} spans in ${count} traces. Milliseconds for a page of ${PAGE}, ${RUNS} runs.`,
  );
  if (!cluster) {
    const folder = mkdtempSync(join(tmpdir(), 'hostline-bench-'));
    const results = await measure({ kind: 'embedded', folder }, count).finally(() =>
      rmSync(folder, { recursive: true }),
    );
    return console.table(results);
  }
  if (whyNoServers()) throw new Error(whyNoServers());
  const [mongo, redis] = await Promise.all([startMongo({ replicaSet: true }), startRedis()]);
  try {
    console.table(await measure({ kind: 'cluster', mongo: `${mongo.url}/bench`, redis: redis.url }, count));
  } finally {
    await Promise.all([mongo.remove(), redis.remove()]);
  }
}
