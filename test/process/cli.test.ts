import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { modelStandIn } from '../stand-ins/model.js';
import { command } from '../support/command.js';
import { tempFolder } from '../support/folder.js';
import { serve } from '../support/http.js';
import { loopbackOnly } from '../support/loopback-only.js';
import { hostline, startProcess } from '../support/process.js';
import { opsTeam } from '../support/team.js';

async function example() {
  const cwd = tempFolder();
  const folder = join(cwd, 'config');
  expect((await command('init', '--config', folder)).code).toBe(0);
  return { cwd, folder };
}

describe('the example', () => {
  it('passes check, and is never overwritten by init', async () => {
    const cwd = tempFolder();
    expect((await hostline(['init'], { cwd })).code).toBe(0);
    expect(await hostline(['check'], { cwd })).toMatchObject({ code: 0, stdout: 'The config in ./config is valid.\n' });
    expect(await hostline(['init'], { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('already exists'),
    });
  });

  it('ships the current JSON Schema (refresh it with `npm run schema`)', async () => {
    expect((await command('schema')).stdout).toBe(readFileSync('config/hostline.schema.json', 'utf8'));
  });

  it('without a model, routes by examples, reports real health, quotes the manual, and never pretends', async () => {
    const { stdout, code } = await hostline(['chat', '--json'], {
      ...(await example()),
      input:
        'is this server ok, healthy?\n怎么配置模型\nwrite a poem\nHow can I add a channel?\nhow to connect discord\n',
    });
    expect(code).toBe(0);
    expect(stdout.trim().split('\n').map(JSON.parse)).toMatchObject([
      { agent: 'ops', text: expect.stringMatching(/using \d+ MB.*terminal: connected.*No model is configured/s) },
      { agent: 'docs', text: expect.stringMatching(/MODEL_BASE_URL.*No model is configured/s) },
      { agent: 'host', text: expect.stringMatching(/^No model is configured.*MODEL_NAME/) },
      { agent: 'docs', text: expect.stringMatching(/^docs\/questions.md.*type: telegram.*only quote/s) },
      { agent: 'docs', text: expect.stringMatching(/^docs\/channels\/discord.md.*Developer Portal/s) },
    ]);
  });

  it('uses the model that the three variables name', async () => {
    const model = await modelStandIn(({ tools, results }) => results[0] ?? { calls: [[tools[0], {}]] });
    const env = { MODEL_BASE_URL: model.url, MODEL_API_KEY: 'sk-example', MODEL_NAME: 'chosen' };
    const { stdout } = await hostline(['chat'], { ...(await example()), env, input: 'how are things' });
    expect(JSON.parse(stdout)).toMatchObject({ store: 'ok', channels: [{ name: 'terminal' }] });
    expect(model.requests[0]).toMatchObject({
      body: { model: 'chosen' },
      headers: { authorization: 'Bearer sk-example' },
    });
  });

  it('starts, prints its web chat and how to add a model, and shows the admin token once', async () => {
    const { folder } = await example();
    const first = await startProcess(folder, { PORT: '0' });
    expect(first.output.stdout).toMatch(
      new RegExp(`Web chat: +${first.url}/channels/web\n.*Model: +none.*MODEL_BASE_URL`, 's'),
    );
    expect(await (await fetch(first.url)).text()).toContain('<title>Hostline</title>');
    const [, token] = /Admin token: (\S+)/.exec(first.output.stdout);
    await first.stop();
    const second = await startProcess(folder, { PORT: '0' });
    expect(second.output.stdout + first.output.stderr).not.toMatch(new RegExp(`Admin token|${token}`));
    expect((await fetch(`${second.url}/api/failures`, { headers: { authorization: `Bearer ${token}` } })).status).toBe(
      200,
    );
  });

  it('refuses a huge body before it has arrived, and a malformed URL', async () => {
    const { url } = await startProcess((await example()).folder, { PORT: '0' });
    const posting = request(`${url}/channels/web/messages`, { method: 'POST', headers: { 'content-length': 1e9 } }).on(
      'error',
      () => {},
    );
    posting.write('{');
    expect((await once(posting, 'response'))[0].statusCode).toBe(413);
    posting.destroy();
    expect((await fetch(`${url}/channels/%E0`)).status).toBe(400);
  });

  it('names the setting when its port is taken', async () => {
    const env = { PORT: new URL((await serve(() => [200])).url).port };
    expect(await hostline(['start'], { ...(await example()), env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('server.port'),
    });
  });
});

describe('chat', () => {
  it("speaks --as a person and --in a chat, beside a running server and without the channels' secrets", async () => {
    const world = await opsTeam({ config: { chats: { oncall: { channel: 'chat', id: '-1', agent: 'ops' } } } });
    world.configure({ channels: { chat: { token: '${NOT_SET_HERE}' } } });
    const chat = async (input, ...flags) =>
      (await hostline(['chat', '--config', world.folder, ...flags], { input })).stdout;
    expect(await chat('restart api\r\n\r\nthanks', '--as', 'ana')).toBe('ops: {"restarted":true}\nops: thanks\n');
    expect(await chat('restart db')).toBe('ops: Not run: it needs the role sre\n');
    expect(await chat('hello', '--as', 'bo', '--in', 'oncall')).toBe('ops: bo: hello\n');
    expect(world.service.restarts).toEqual(['api']);
  });

  it('refuses a line of many megabytes, and answers the next', async () => {
    const { folder } = await opsTeam({ start: false, script: ({ said }) => said });
    const { stdout } = await hostline(['chat', '--config', folder], { input: `${'长'.repeat(2_000_000)}\nnext` });
    expect(stdout).toMatch(/^[^\n]*32,?000[^\n]*\nnext\n$/);
  });

  it('exits 1 when a turn fails and 2 for an unknown person, and prints no control character', async () => {
    const { folder } = await opsTeam({
      start: false,
      script: ({ said }) => (said === 'fail' ? { status: 500 } : 'a\x1b[2Jb'),
    });
    expect(await hostline(['chat', '--config', folder], { input: 'hi\nfail' })).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^a\ufffd\[2Jb\nSorry/),
    });
    expect(await hostline(['chat', '--config', folder, '--as', 'anna'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Did you mean "ana"?'),
    });
  });
});

describe('exit codes', () => {
  it.each([[['frobnicate']], [['check', '--nope']], [[]]])('gives 2 for the usage %j', async (args) => {
    expect((await hostline(args)).code).toBe(2);
  });

  it.each(['check', 'start', 'chat'])('%s gives 2 for a config mistake, with its place and fix', async (name) => {
    const cwd = tempFolder({ 'config/hostline.yaml': 'agents:\n  host:\n    persnoa: Hi\n' });
    const stderr =
      'config/hostline.yaml:3: agents.host.persnoa: is not a known key. Did you mean "persona"?\n\n1 problem in the config.\n';
    expect(await hostline([name], { cwd })).toEqual({ code: 2, stdout: '', stderr });
  });

  it('check --json lists problems, and needs no secrets where start does', async () => {
    const cwd = tempFolder({
      'config/hostline.yaml': 'agents: { a: {} }\nchannels:\n  tg:\n    type: telegram\n    token: ${TG_TOKEN}\n',
      'config/hostline.bad.yaml': 'agents: { a: { skills: [x] } }',
    });
    expect(JSON.parse((await hostline(['check', '--json'], { cwd })).stdout)).toEqual({
      ok: true,
      problems: [],
      unset: ['TG_TOKEN'],
    });
    expect(JSON.parse((await hostline(['check', '--json', '--profile', 'bad'], { cwd })).stdout)).toMatchObject({
      ok: false,
      problems: [{ file: 'config/hostline.bad.yaml', line: 1, key: 'agents.a.skills[0]' }],
    });
    expect(await hostline(['start'], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(':5: channels.tg.token: TG_TOKEN is not set'),
    });
  });
});

describe("the project's own guards", () => {
  it('lets tests connect to loopback only', () => {
    const connect = loopbackOnly(() => 'connected').bind({ emit: () => true });
    expect([connect({ host: '127.0.0.1' }), connect(80, 'localhost')]).toEqual(['connected', 'connected']);
    expect(() => connect([{ host: 'outside.invalid' }])).toThrow(/only to loopback/);
    expect(() => connect(80, '127.0.0.1.invalid')).toThrow(/only to loopback/);
  });

  it('finds imports that point up, go behind a port, or form a cycle', () => {
    const source = tempFolder({
      'core/a.ts': "import { z } from 'zod';",
      'skills/a.ts': "import type {\n  A,\n} from '../agents/a.js';",
      'agents/a.ts': "import { b } from '../skills/a.js';\nimport { c } from '../store/embedded/c.js';",
    });
    const { status, stdout } = spawnSync(process.execPath, ['scripts/check-imports.js', source], { encoding: 'utf8' });
    expect(status).toBe(1);
    for (const finding of [
      'core imports nothing',
      'skills may not import agents',
      "behind the store's ports",
      'cycle:',
    ])
      expect(stdout).toContain(finding);
  });
});
