import { expect, it, onTestFinished, vi } from 'vitest';
import { openStore } from '../../src/open-store.js';
import { storeLocation } from '../../src/store/schema.js';
import { createLogger } from '../../src/text/logger.js';
import { TraceStore } from '../../src/traces/trace-store.js';
import { Tracer } from '../../src/traces/tracer.js';
import { tempFolder } from '../support/folder.js';
import { memoryFolder } from '../support/servers.js';
import { emptyCluster, itOnce, ON_CLUSTER, storeAccess } from '../support/stores.js';

const DAY = 86_400_000;
const log = createLogger('silent', String);

async function open() {
  const [config, folder] = [ON_CLUSTER ? emptyCluster() : { path: './data' }, tempFolder({}, memoryFolder())];
  const store = await openStore(storeLocation(config, folder), log);
  onTestFinished(() => store.close());
  const traces = await TraceStore.open(store);
  const write = (rows, into = traces, life = DAY) =>
    into.write(
      rows.map(({ id, at, ms = 0, cost = 0, ...attributes }) => {
        const spans = [
          { id: 'a', kind: 'turn', name: 'chat', startedAt: at, ms, attributes: { state: 'answered', ...attributes } },
          { id: 'b', kind: 'model', name: 'default', startedAt: at, ms, attributes: { cost } },
        ];
        return { id, trace: id, json: JSON.stringify(spans), spans };
      }),
      Date.now() + life,
    );
  const seal = (which = traces) => which.segments.close().then(() => which.segments.sealDue());
  const all = async (filter, limit = 200) => {
    const ids = [];
    let next: string | undefined;
    do {
      const page = await traces.search(filter, limit, next);
      ids.push(...page.traces.map(({ id }) => id));
      next = page.next;
    } while (next);
    return ids;
  };
  return { store, traces, write, seal, all, stored: storeAccess(config, folder) };
}

it('pages through just what matches, across replicas, sealed and open parts, and equal times', async () => {
  const { store, traces, write, seal, all } = await open();
  const texts = ['Restart the API', 'restarting', '请重启支付服务', '支持付款', 'ＡＰＩ down', '服务 api'];
  const rows = Array.from({ length: 210 }, (_, n) => ({
    ...{ id: `t${n}`, at: 1000 + ((n * 37) % 70), ms: (n * 13) % 100, cost: (n % 10) / 100, input: texts[n % 6] },
    ...{ channel: n % 2 ? 'tg' : 'lark', person: `p${n % 7}`, account: `tg:${n % 7}`, agent: n % 5 ? 'host' : 'ops' },
    ...{ error: n % 11 ? undefined : 'model down', tags: [`g${n % 4}`], text: n % 6 },
  }));
  const other = await TraceStore.open(store);
  for (let part = 0; part < 5; part++) {
    const into = part % 2 ? other : traces;
    // Some parts overlap in time, and some do not.
    for (const row of rows.slice(part * 42, part * 42 + 42)) row.at += part * 30;
    await write(rows.slice(part * 42, part * 42 + 42), into);
    if (part < 4) await seal(into);
  }
  await traces.tag(['t0', 't4'], ['late'], ['g0']);
  for (const n of [0, 4]) rows[n].tags = ['late'];

  const cases = [
    [{}, () => true],
    [{ since: 1050, until: 1100 }, ({ at }) => at >= 1050 && at < 1100],
    [{ channel: 'tg', until: 1100 }, ({ channel, at }) => channel === 'tg' && at < 1100],
    [{ person: 'p3' }, ({ person }) => person === 'p3'],
    [{ person: 'tg:3', agent: 'ops' }, ({ person, agent }) => person === 'p3' && agent === 'ops'],
    [{ status: 'error', minMs: 20, maxMs: 60 }, ({ error, ms }) => error && ms >= 20 && ms <= 60],
    [{ minCost: 0.08 }, ({ cost }) => cost >= 0.08],
    [{ maxCost: 0 }, ({ cost }) => cost === 0],
    [{ tag: 'g0' }, ({ tags }) => tags[0] === 'g0'],
    [{ anyTag: ['late', 'g1'] }, ({ tags }) => ['late', 'g1'].includes(tags[0])],
    [{ anyTag: [] }, () => false],
    [{ text: 'restart' }, ({ text }) => text === 0],
    [{ text: 'api' }, ({ text }) => [0, 4, 5].includes(text)],
    [{ text: '支付' }, ({ text }) => text === 2],
    [{ text: '付' }, ({ text }) => text === 2 || text === 3],
    [{ text: 'API服务' }, ({ text }) => text === 5],
    [{ text: 'model, down!' }, ({ error }) => error],
    [{ text: 'nowhere' }, () => false],
  ];
  const newestFirst = rows.toSorted((a, b) => b.at - a.at || (a.id < b.id ? 1 : -1));
  for (const [filter, wanted] of cases)
    expect(await all(filter, 17), JSON.stringify(filter)).toEqual(newestFirst.filter(wanted).map(({ id }) => id));
});

itOnce('says when it stops early, and its cursor leads to the match', async () => {
  const { traces, write, seal, all } = await open();
  // Each has both pairs of the phrase, but apart, which the index cannot tell.
  const near = Array.from({ length: 4200 }, (_, n) => ({ id: `t${n}`, at: 10 + n, input: '支付，付款' }));
  await write([{ id: 'match', at: 1, input: '支付款' }, ...near]);
  await seal();
  expect(await traces.search({ text: '支付款' }, 5)).toEqual({ traces: [], partial: true, next: expect.any(String) });
  expect(await all({ text: '支付款' })).toEqual(['match']);
  expect(await all({ text: '付款' })).toHaveLength(4201);
});

it('erases a trace from the index too, and still finds the others', async () => {
  const { traces, write, seal, all, stored } = await open();
  await write(['gone', 'kept'].map((id) => ({ id, at: 5, input: `otter ${id}` })));
  await seal();
  // It is now in two parts.
  await traces.annotate('gone', { note: 'their words', by: 'admin', at: 1 });
  await seal();
  const naming = () =>
    ['spans', 'traces', 'traceNotes', 'traceShards'].filter((name) => /gone/.test(JSON.stringify(stored.read(name))));
  expect(naming()).toHaveLength(4);

  expect(await traces.erase(['gone'])).toBe(1);
  expect(naming()).toEqual([]);
  expect(await all({ text: 'otter' })).toEqual(['kept']);
  await traces.segments.sealDue();
  expect(await all({ text: 'otter' })).toEqual(['kept']);
  expect(naming()).toEqual([]);
  expect(stored.read('traceSegments')).toMatchObject([{ sealed: { from: 5, to: 5 } }]);
});

itOnce('indexes what a dead process left, and drops the index with its traces', async () => {
  const { store, traces, write, all, stored } = await open();
  await write([{ id: 'left', at: 5, input: 'otter' }], await TraceStore.open(store), 3 * DAY);
  const now = Date.now();
  const clock = vi.spyOn(Date, 'now').mockReturnValue(now + 2 * DAY);
  onTestFinished(() => clock.mockRestore());
  await traces.segments.sealDue();
  expect(stored.read('traceShards')).not.toEqual([]);
  expect(await all({ text: 'otter' })).toEqual(['left']);

  clock.mockReturnValue(now + 5 * DAY);
  await store.removeExpired();
  await traces.segments.sealDue();
  expect(['spans', 'traces', 'traceShards', 'traceSegments'].flatMap(stored.read)).toEqual([]);
});

it('joins a trace that is reported in pieces, counts a repeat once, and tells listeners without secrets', async () => {
  const { traces, all } = await open();
  const settings = { enabled: () => true, retentionMs: () => DAY };
  const tracer = new Tracer(traces, settings, (text) => text.replaceAll('hunter2', '[secret]'), log);
  const heard = [];
  tracer.listen((ended) => heard.push(...ended));
  const model = { id: 'm', parent: 'r', kind: 'model', name: 'gpt', startedAt: 20, ms: 5, attributes: { cost: 0.5 } };
  const root = { id: 'r', kind: 'other', name: 'ask', startedAt: 10, ms: 30, attributes: { input: 'it is hunter2' } };
  for (const span of [model, model, root]) await tracer.add([{ trace: 'outside', spans: [span] }]);
  tracer.root('own', 'chat', { input: 'hunter2' }).end();
  await tracer.close();

  const { summary, spans } = await tracer.read('outside');
  expect(summary).toMatchObject({ at: 10, ms: 30, cost: 0.5, input: 'it is [secret]', reported: 2 });
  expect(spans.map(({ id }) => id)).toEqual(['r', 'm']);
  expect(await all({ text: 'it', minCost: 0.5 })).toEqual(['outside']);
  expect(heard.map(({ trace }) => trace)).toEqual(['outside', 'outside', 'own']);
  expect(JSON.stringify(heard)).not.toContain('hunter2');
});
