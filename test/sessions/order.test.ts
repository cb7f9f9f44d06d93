import { describe, expect, it } from 'vitest';
import { latch } from '../support/http.js';
import { scene } from '../support/scene.js';
import { opsTeam } from '../support/team.js';

/** A scene whose model holds "slow" until `release` is opened. */
async function withSlowTurn(options = {}) {
  const release = latch();
  const script = async ({ said }) => {
    if (said.endsWith('slow')) await release;
    return `echo: ${said}`;
  };
  const world = await scene({ script, ...options });
  const [ana, bo] = [world.person('1', 'Ana'), world.person('2', 'Bo')];
  const asked = (count) => expect.poll(() => world.model.requests).toHaveLength(count);
  return Object.assign(world, { release, ana, bo, asked, states: () => world.turns().map(({ state }) => state) });
}

it('keeps a waiting message in its place when it is delivered again as part of another thread', async () => {
  const world = await withSlowTurn();
  const [{ ana, platform }, topic, other] = [world, world.group('-500', '7'), world.group('-500', '8')];
  await ana.says('slow', { in: topic });
  await world.asked(1);
  const second = ana.event('second', { in: topic });
  await platform.deliver(second);
  await platform.deliver({ ...ana.event('second', { in: other }), update_id: second.update_id });
  await ana.asks('elsewhere');

  expect(world.states()).toEqual(['running', 'received', 'answered']);
  world.release.open();
  await topic.seesOnly(/slow/, /second/);
  expect(world.model.requests).toHaveLength(3);
});

describe('bursts', () => {
  it('merges messages that piled up, by default', async () => {
    const { ana, release, asked, states } = await withSlowTurn({ channel: { burst: undefined } });
    await ana.says('slow');
    await asked(1);
    for (const text of ['a', 'b', 'c']) await ana.says(text);
    release.open();
    await ana.seesOnly('echo: slow', 'echo: a\nb\nc');
    expect(states()).toEqual(['answered', 'answered', 'merged', 'merged']);
  });

  it('never merges across a command or another sender', async () => {
    const world = await withSlowTurn({ channel: { burst: 'merge' } });
    const [{ ana, bo }, group] = [world, world.group()];
    await ana.says('slow', { in: group });
    await world.asked(1);
    for (const [person, text] of [
      [ana, 'a'],
      [bo, 'b'],
      [bo, 'c'],
      [bo, '/reset'],
      [bo, 'd'],
    ])
      await person.says(text, { in: group });
    world.release.open();
    await group.seesOnly('echo: Ana: slow', 'echo: Ana: a', /^echo: Bo:\s+b\s+c$/, /afresh/, 'echo: Bo: d');
    expect(world.model.requests.at(-1).conversation).toEqual(['Bo: d']);
  });

  it('answers a merged burst once after a restart', async () => {
    const world = await withSlowTurn({ channel: { burst: 'merge' }, start: false });
    const sent = Promise.all([world.ana.says('a'), world.ana.says('slow')]);
    await world.start();
    await sent;
    await world.asked(1);
    await world.restart();
    world.release.open();
    await world.settled(2);
    expect(world.ana.texts()).toEqual(['echo: a\nslow']);
  });
});

describe('capacity', () => {
  it('runs no more turns at once than the limit, and lets /stop through when it is reached', async () => {
    const world = await withSlowTurn({ config: { limits: { concurrentTurns: 1 } } });
    await world.ana.says('slow');
    await world.asked(1);
    await world.bo.says('quick');
    expect(await world.person('3').asks('/stop')).toMatch(/Nothing of yours/);
    expect(world.states()).toEqual(['running', 'received', 'answered']);
    world.release.open();
    await world.bo.seesOnly('echo: quick');
  });

  it('holds no turn slot while a reply waits for the platform', async () => {
    const world = await withSlowTurn({ config: { limits: { concurrentTurns: 1 } } });
    world.platform.faults.push([
      429,
      { ok: false, error_code: 429, description: 'flood', parameters: { retry_after: 600 } },
    ]);
    await world.ana.says('stuck');
    await world.logs(/send failed/);
    expect(await world.bo.asks('free')).toBe('echo: free');
    expect(world.ana.texts()).toEqual([]);
  });

  it('keeps an answer that the store cannot take yet, without asking the model again', async () => {
    const world = await withSlowTurn();
    await world.ana.says('slow');
    await world.asked(1);
    const unblock = world.blockStore();
    world.release.open();
    await world.logs(/the store cannot write/);
    expect(world.ana.texts()).toEqual([]);
    unblock();
    await world.ana.seesOnly('echo: slow');
    expect(world.model.requests).toHaveLength(1);
  });
});

describe('/stop', () => {
  it('cancels the running turn and the waiting ones, and later messages go on', async () => {
    const world = await withSlowTurn();
    await world.ana.says('slow');
    await world.asked(1);
    await world.ana.says('waiting');
    const stop = await world.ana.says('/stop');
    await world.settled(3);
    expect(world.states()).toEqual(['cancelled', 'cancelled', 'answered']);
    expect(world.ana.texts().toSorted()).toEqual(['Stopped.', 'Stopped. Waiting messages dropped: 1.']);

    await world.ana.says('also slow');
    await world.platform.redeliver(stop);
    world.release.open();
    await world.ana.sees('echo: also slow');
    expect(world.model.requests[1].conversation).toEqual(['also slow']);
  });

  it("does not stop someone else's turn in a group", async () => {
    const world = await withSlowTurn();
    const group = world.group();
    await world.ana.says('slow', { in: group });
    expect(await world.bo.asks('/stop', { in: group })).toMatch(/Nothing of yours/);
    world.release.open();
    await group.sees('echo: Ana: slow');
  });

  it('lets a write in flight finish, and says that it ran', async () => {
    const finish = latch();
    const world = await opsTeam({ restart: () => finish.then(() => [200]) });
    await world.ana.says('restart api');
    await expect.poll(() => world.service.restarts).toEqual(['api']);
    await world.ana.says('/stop');
    finish.open();
    await world.ana.seesOnly('Stopped.\n\nAlready started before that: restart.');
    expect(world.model.requests).toHaveLength(2);
  });
});

describe('reload', () => {
  it('applies an edit by itself, and drops no message around it', async () => {
    const world = await withSlowTurn();
    await world.ana.says('slow');
    await world.ana.says('waiting');
    await world.asked(1);
    world.configure({ agents: { host: { persona: 'You are the second.' } }, channels: { chat: { watchdog: '50s' } } });
    await world.logs(/config reloaded/);
    await world.ana.says('after');
    world.release.open();
    await world.ana.seesOnly('echo: slow', 'echo: waiting', 'echo: after');
    expect(world.model.requests.map(({ agent }) => agent)).toEqual(['host', 'second', 'second']);
  });

  it('keeps the last good config, and says what is wrong with the new one', async () => {
    const world = await scene();
    world.configure({ agents: { host: { persona: 'You are the second.', skils: [] } } });
    await world.logs(/hostline\.yaml.*agents\.host\.skils.*Did you mean.*last good one stays/);
    world.configure({ agents: { host: { skils: undefined } }, models: { other: { provider: 'cohere', model: 'm' } } });
    await world.logs(/npm install @langchain\/cohere.*last good one stays/);
    await world.person('1').asks('hi');
    expect(world.model.requests[0].agent).toBe('host');
  });

  it('keeps the connection when only policy changes, and takes access from a waiting turn', async () => {
    const world = await withSlowTurn();
    await world.ana.says('slow');
    await world.ana.says('waiting');
    await world.asked(1);
    world.configure({ channels: { chat: { allow: 'people' } } });
    await world.server.reload();
    world.release.open();
    await world.ana.seesOnly('echo: slow', /don't have access/);
    expect(world.platform.calls.filter(({ method }) => method === 'getMe')).toHaveLength(1);
  });

  it('keeps the messages of a channel that is removed and put back', async () => {
    const world = await withSlowTurn();
    await world.ana.says('slow');
    await world.ana.says('waiting');
    await world.asked(1);
    world.configure({ channels: { chat: undefined } });
    await world.server.reload();
    world.release.open();
    await expect.poll(world.states).toEqual(['answered', 'received']);
    world.configure({ channels: { chat: { ...world.platform.config, allow: 'everyone', pacing: false } } });
    await world.ana.seesOnly('echo: slow', 'echo: waiting');
  });
});
