import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it, onTestFinished, vi } from 'vitest';
import { GroupCommit } from '../../src/store/embedded/group-commit.js';
import { scene } from '../support/scene.js';

/** The states of the turns as another connection reads them after each commit, without repeats. */
function committedStates({ folder }) {
  const db = new Sqlite(join(folder, 'data', 'hostline.db'), { readonly: true });
  const states = [];
  const { flush } = GroupCommit.prototype;
  const spy = vi.spyOn(GroupCommit.prototype, 'flush').mockImplementation(function () {
    flush.call(this);
    const now = db.prepare('SELECT state FROM turns ORDER BY receivedAt').pluck().all().join();
    if (now && now !== states.at(-1)) states.push(now);
  });
  onTestFinished(() => {
    spy.mockRestore();
    db.close();
  });
  return states;
}

it('stores and claims a lone message in one commit, and never claims it again', async () => {
  const world = await scene();
  const states = committedStates(world);
  const ana = world.person('1');
  const event = ana.event('hello');

  await world.platform.deliver(event);
  await ana.sees(/hello/);
  await world.platform.deliver(event);
  await ana.asks('again');

  expect(states).toEqual(['running', 'answered', 'answered,running', 'answered,answered']);
  expect(world.model.requests).toHaveLength(2);
});

it('reports a message that cannot be stored once, and answers it when it can be', async () => {
  const world = await scene();
  const ana = world.person('1');
  await ana.asks('before');
  await expect.poll(() => world.turns()[0].parts[0].state).toBe('sent');
  const unblock = world.blockStore();
  void ana.says('during');
  await world.logs(/database is locked/);
  unblock();

  await ana.sees('echo: during');
  expect(world.server.logText()).not.toMatch(/running turns failed/);
});
