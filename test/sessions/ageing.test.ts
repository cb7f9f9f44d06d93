import { afterEach, expect, it, vi } from 'vitest';
import { never } from '../support/http.js';
import { scene } from '../support/scene.js';

const DAY = 86_400_000;

function moveClock(ms) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms, shouldAdvanceTime: true });
}
afterEach(() => vi.useRealTimers());

it('sends no day-old reply after a restart, but apologises and shows it as a dead letter', async () => {
  const world = await scene();
  world.platform.faults.push(...Array(100).fill('server-error'));
  await world.person('1').says('old');
  await world.logs(/send failed/);
  await world.server.stop();
  world.platform.faults.length = 0;
  moveClock(DAY);
  await world.start();
  await world.person('1').seesOnly(/could not be delivered/);
  await world.settled(1);
  expect((await world.admin('/failures')).turns).toMatchObject([
    { text: 'old', parts: [{ state: 'dead', text: 'echo: old' }, { state: 'sent' }] },
  ]);
});

it('does not act on a day-old message, and tells the sender', async () => {
  const world = await scene({ script: () => never });
  await world.person('1').says('restart it');
  await expect.poll(() => world.model.requests).toHaveLength(1);
  await world.server.stop();
  moveClock(DAY);
  await world.start();
  await world.person('1').seesOnly(/waited too long/);
  expect([world.turns()[0].state, world.model.requests.length]).toEqual(['expired', 1]);
});

it('de-duplicates for seven days at the shortest retention, and then removes only finished turns', async () => {
  const world = await scene({
    config: { privacy: { retain: { turns: '7d' } } },
    script: ({ said }) => (said === 'open' ? never : 'ok'),
  });
  const event = await world.person('1').says('once');
  await world.settled(1);
  await world.person('2').says('open');
  moveClock(7 * DAY - 60_000);
  await world.server.app.store.removeExpired();
  await world.platform.redeliver(event);
  expect(world.turns().map(({ text }) => text)).toEqual(['once', 'open']);
  vi.setSystemTime(Date.now() + DAY);
  await world.server.app.store.removeExpired();
  expect(world.turns().map(({ text }) => text)).toEqual(['open']);
});

it('keeps the order when the clock is set back across a restart', async () => {
  const world = await scene({ script: () => never });
  await world.person('1').says('first');
  await world.person('1').says('second');
  await world.server.stop();
  moveClock(-600_000);
  await world.start();
  await world.person('1').says('third');
  expect(world.turns().map(({ text }) => text)).toEqual(['first', 'second', 'third']);
});

it('keeps history forgotten when the clock is set back after the last turn', async () => {
  const world = await scene();
  await world.person('1').asks('my code is 4417');
  await world.settled(1);
  await world.server.stop();
  moveClock(-600_000);
  await world.start();
  for (const text of ['/reset', 'one', 'two']) await world.person('1').asks(text);
  expect(world.model.requests.at(-1).conversation).toEqual(['one', 'echo: one', 'two']);
});
