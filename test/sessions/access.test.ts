import { describe, expect, it } from 'vitest';
import { judgeLoop } from '../../src/sessions/loop-guard.js';
import en from '../../src/text/locales/en.json';
import zhCN from '../../src/text/locales/zh-CN.json';
import { scene } from '../support/scene.js';
import { opsTeam } from '../support/team.js';

describe('who is answered', () => {
  it('tells a stranger once, with the id that an admin needs, and keeps none of their text', async () => {
    const world = await opsTeam({ channel: { allow: undefined } });
    const stranger = world.person('9001');
    await Promise.all([stranger.says('hello'), stranger.says('anyone?')]);
    await world.settled(1);
    await world.restart();
    await stranger.says('still there?');
    await world.settled(1);
    expect(stranger.texts()).toEqual([expect.stringContaining('your id 9001 on channel chat')]);
    expect(JSON.stringify(world.turns())).not.toMatch(/hello|anyone/);
    expect(world.model.requests).toEqual([]);

    expect(await stranger.asks('/whoami')).toMatch(/Account: 9001/);
    world.configure({ people: { cy: { accounts: { chat: 9001 } } } });
    await world.server.reload();
    expect(await stranger.asks('now?')).toBe('host: now?');
  });

  it('gives named chats and threads their own agent and policy', async () => {
    const chats = {
      oncall: { channel: 'chat', id: -1, agent: 'ops', respond: 'always' },
      wiki: { channel: 'chat', id: -1, thread: 7, agent: 'docs' },
    };
    const world = await opsTeam({ config: { chats }, channel: { groups: { only: 'listed' } } });
    const { ana } = world;
    await ana.says('hi', { in: world.group('-2') });
    expect(await ana.asks('hi', { in: world.group('-1'), mention: false })).toBe('ops: ana: hi');
    expect(await ana.asks('hi', { in: world.group('-1', '7') })).toBe('docs: ana: hi');
    expect(await ana.asks('/whoami', { in: world.group('-1') })).toMatch(
      /Person: ana\n.*Roles: sre\n.*Chat: -1 \(oncall\)/,
    );
    expect(world.turns()).toHaveLength(3);
  });

  it('stays out of groups under `never`, and still answers direct chats', async () => {
    const world = await scene({ channel: { groups: { respond: 'never' } } });
    await world.person('1').says('/help', { in: world.group() });
    await world.person('1').asks('hi');
    expect(world.turns()).toHaveLength(1);
  });

  it('takes no button from another chat, or made up', async () => {
    const world = await scene({ config: { agents: { host: { suggestions: ['Go'] } } } });
    const [ana, bo] = [world.person('1'), world.person('2')];
    await ana.asks('/start');
    await bo.asks('/start');
    await bo.presses('Go', { data: ana.messages()[0].buttons[0].data });
    await bo.presses('Go', { data: '/reset' });
    await bo.seesOnly(/Commands/, /no longer works/, /no longer works/);
  });

  it('refuses the admin API without its token', async () => {
    const { server } = await scene();
    const statuses = [{}, { authorization: 'Bearer wrong' }].map(
      async (headers) => (await fetch(`${server.url}/api/failures`, { headers })).status,
    );
    expect(await Promise.all(statuses)).toEqual([401, 401]);
  });
});

describe('limits', () => {
  it('limits each person across chats, and says so once', async () => {
    const world = await opsTeam({ config: { limits: { messagesPerMinute: 2 } } });
    const { ana, bo } = world;
    await world.platform.redeliver(await ana.says('one'));
    await ana.says('two', { in: world.group() });
    for (const text of ['three', 'four']) await ana.says(text);
    await world.settled(4);
    expect(ana.texts().toSorted()).toEqual([expect.stringMatching(/more than 2 messages/), 'host: one']);
    expect(await bo.asks('mine')).toBe('host: mine');
    expect(await ana.asks('/stop')).toMatch(/Nothing of yours/);
  });

  it('does not take a backlog for a flood', async () => {
    const world = await scene({ config: { limits: { messagesPerMinute: 1 } } });
    const ana = world.person('1');
    await Promise.all([30, 20, 10].map((minutes) => ana.says(`${minutes}`, { sentAt: Date.now() - minutes * 60_000 })));
    await ana.seesOnly('echo: 30', 'echo: 20', 'echo: 10');
  });

  it('refuses a message that is too long, with the limit', async () => {
    const world = await scene();
    expect(await world.person('1').asks('x'.repeat(32_001))).toMatch(/longer than 32000 characters/);
  });

  it('cuts off an unflagged bot that answers every answer, until a person presses the button', async () => {
    const world = await scene({ config: { limits: { loopExchanges: 3 } } });
    const [peer, group] = [world.person('8', 'Peer'), world.group()];
    for (const round of [1, 2, 3]) expect(await peer.asks(`${round}`, { in: group })).toBe(`echo: Peer: ${round}`);
    expect(await peer.asks('4', { in: group })).toMatch(/pausing in case you are a bot/);
    await peer.says('5', { in: group });
    expect(await world.person('1', 'Ana').asks('hi', { in: group })).toBe('echo: Ana: hi');
    await peer.presses('Continue', { in: group });
    await group.sees('echo: Peer: 4');
    expect(world.model.requests).toHaveLength(5);
  });

  it.each([
    ['every 8 s in a group', true, 8000, 20],
    ['every 8 s in a direct chat', false, 8000, 60],
    ['after two minutes', true, 120_000, 500],
  ])('counts the exchanges of a sender who answers %s', (_name, group, gapMs, answered) => {
    let [pace, count] = [undefined, 0];
    for (let receivedAt = 0; count < 500; count++, receivedAt += gapMs) {
      const verdict = judgeLoop({ receivedAt, address: { group } }, pace, 20);
      if (verdict.action !== 'answer') break;
      pace = { receivedAt, endedAt: receivedAt + 1000, streak: verdict.streak };
    }
    expect(count).toBe(answered);
  });
});

describe("the server's own messages", () => {
  it('answers commands without the model, and passes on other text that starts with a slash', async () => {
    const world = await scene();
    const ana = world.person('1');
    expect(await ana.asks('/HELP')).toMatch(/\/agent.*\/stop.*\/reset.*\/whoami/s);
    expect(await ana.asks('', { in: world.group() })).toMatch(/Commands/);
    expect(await ana.asks('/var/log is full')).toBe('echo: /var/log is full');
    expect(world.model.requests).toHaveLength(1);
  });

  it('forgets history and the floor on /reset', async () => {
    const { ana, model } = await opsTeam();
    await ana.asks('status api');
    await ana.asks('/reset');
    expect(await ana.asks('hello')).toBe('host: hello');
    expect(model.requests.at(-1).conversation).toEqual(['hello']);
  });

  it('speaks Chinese when told to', async () => {
    const world = await scene({ config: { server: { locale: 'zh-CN' } }, script: () => ({ status: 500 }) });
    expect(await world.person('1').asks('你好')).toMatch(/^抱歉，目前无法连接模型/);
  });

  it('has the same messages and placeholders in every locale', () => {
    const shape = (locale) => Object.entries(locale).map(([key, text]) => [key, text.match(/\{\w+\}/g)?.toSorted()]);
    expect(shape(zhCN)).toEqual(shape(en));
  });
});
