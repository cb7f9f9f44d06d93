import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openStore } from '../../src/open-store.js';
import { MAX_VERSIONS, PromptHistory } from '../../src/prompts/history.js';
import { armFor } from '../../src/prompts/use.js';
import { versionOf } from '../../src/prompts/version.js';
import { storeLocation } from '../../src/store/schema.js';
import { createLogger } from '../../src/text/logger.js';
import { command } from '../support/command.js';
import { tempFolder, writeFiles } from '../support/folder.js';
import { MODEL_KEY, scene } from '../support/scene.js';
import { emptyCluster, itOnce, ON_CLUSTER } from '../support/stores.js';

const idOf = (template) => versionOf({ template, variables: {} });
const [OLD, NEW] = ['Be brief.\nBe kind.', 'Be brief.\nBe exact.'];

/** The model answers with the prompt's own paragraph. */
function prompted(prompt, config = {}, options = {}) {
  return scene({
    script: ({ system }) => system.split('\n\n')[0].replaceAll('\n', ' '),
    config: {
      prompts: { desk: prompt },
      agents: { host: { persona: undefined, prompt: { name: 'desk' } } },
      ...config,
    },
    ...options,
  });
}

async function change(world, changes) {
  world.configure(changes);
  await world.server.reload();
}

describe('an agent with a prompt', () => {
  itOnce('gives it typed values and all that a persona sees', async () => {
    const template =
      '{{ agent.name }} for {{ caller.name }} in {{ now.zone }} and {{ memory.city }}: {{ limit | plus: 1 }}' +
      '{% if loud %} LOUD{% endif %} {{ vars.topics | last | plus: 1 }} {{ raw }}{{ note }}.';
    const variables = {
      limit: { type: 'integer' },
      loud: { type: 'boolean' },
      topics: { type: 'array', items: { type: 'number' } },
      raw: { default: '{{ caller.id }}' },
      note: { required: false },
    };
    const host = { persona: undefined, prompt: 'desk', memory: 'm', vars: { limit: 2, loud: false, topics: [1, 8] } };
    const memory = { m: { variables: { city: { default: 'Oslo' } } } };
    const world = await prompted({ template, variables }, { agents: { host }, memory });
    expect(await world.person('1', 'Ana').asks('hi')).toBe('host for Ana in UTC and Oslo: 3 9 {{ caller.id }}.');
  });

  itOnce('follows an edit of a Markdown file', async () => {
    const world = await prompted(undefined, {}, { start: false });
    writeFiles(world.folder, { 'prompts/desk.md': OLD });
    await world.start();
    writeFiles(world.folder, { 'prompts/desk.md': NEW });
    await world.logs(/config reloaded/);
    expect(await world.person('1').asks('hi')).toBe('Be brief. Be exact.');
  });

  it('records each version once, compares them, and holds a pin across a restart', async () => {
    const world = await prompted({ template: OLD });
    await change(world, { prompts: { desk: { template: NEW } } });
    await change(world, { prompts: { desk: { template: OLD } } });
    await change(world, {
      prompts: { desk: { template: NEW, labels: { live: idOf(OLD) } } },
      agents: { host: { prompt: { name: 'desk', label: 'live' } } },
    });
    await world.restart();
    expect(await world.person('1').asks('hi')).toBe('Be brief. Be kind.');

    expect(await world.admin('/prompts/desk/versions')).toMatchObject({
      total: 2,
      items: [
        { version: idOf(NEW), number: 2, current: true, labels: [] },
        { version: idOf(OLD), number: 1, current: false, labels: ['live'] },
      ],
    });
    expect(await world.admin('/prompts/desk')).toMatchObject({
      template: NEW,
      usedBy: [{ kind: 'agent', name: 'host', version: idOf(OLD), percent: 100 }],
    });
    for (const from of ['1', 'live', idOf(OLD)]) {
      expect((await world.admin(`/prompts/desk/diff?from=${from}`)).template).toEqual([
        { change: 'same', text: 'Be brief.' },
        { change: 'removed', text: 'Be kind.' },
        { change: 'added', text: 'Be exact.' },
      ]);
    }
    expect((await world.admin('/prompts/desk/versions/7')).error).toContain('no version, number or label "7"');
    await world.settled(1);
    await expect
      .poll(async () => JSON.stringify(await world.spans(world.turns()[0])))
      .toContain(`"promptName":"desk","promptVersion":"${idOf(OLD)}"`);

    const { stdout } = await command('prompts', 'desk', '--config', world.folder);
    expect(stdout).toMatch(new RegExp(`^${idOf(NEW)}  #2 .*in the files.*\n${idOf(OLD)}  #1 .*live\n$`));
  });

  it('refuses an unknown pin, keeps the last good config, and records nothing of the refused one', async () => {
    const world = await prompted({ template: OLD });
    const prompt = { name: 'desk', version: 'abcdef012345' };
    await change(world, { prompts: { desk: { template: NEW } }, agents: { host: { prompt } } });
    const refusal = /agents.host.prompt: Version abcdef012345 of prompt desk is neither in the files nor in this store/;
    expect(world.server.logText()).toMatch(refusal);
    expect(await world.person('1').asks('hi')).toBe('Be brief. Be kind.');
    expect((await world.admin('/prompts/desk/versions')).total).toBe(1);
    await expect(world.restart()).rejects.toMatchObject({ exitCode: 2, message: expect.stringMatching(refusal) });
  });

  itOnce('refuses a stored version whose variables the agent does not fill', async () => {
    const first = { template: 'For {{ team }}', variables: { team: { type: 'string' } } };
    const world = await prompted(first, {
      agents: { host: { persona: undefined, prompt: { name: 'desk' }, vars: { team: 'a' } } },
    });
    const host = { vars: undefined, prompt: { name: 'desk', version: versionOf(first) } };
    await change(world, { prompts: { desk: { template: NEW, variables: undefined } }, agents: { host } });
    expect(world.server.logText()).toContain('agents.host.vars.team: is missing');
  });

  it('splits people between two versions, the same way after a restart', async () => {
    const world = await prompted({ template: OLD });
    const prompt = { name: 'desk', version: idOf(OLD), split: { percent: 50 } };
    await change(world, { prompts: { desk: { template: NEW } }, agents: { host: { prompt } } });
    const people = ['1', '2', '3', '4', '5', '6'].map((id) => world.person(id));
    const answers = () => Promise.all(people.map((person) => person.asks('hi')));
    const before = await answers();
    expect(new Set(before)).toEqual(new Set(['Be brief. Be kind.', 'Be brief. Be exact.']));
    await world.settled(6);
    await world.restart();
    expect(await answers()).toEqual(before);
  });

  itOnce('gives the split its share, and moves nobody back when that grows', () => {
    const identities = Array.from({ length: 5000 }, (_, index) => `chat:${index}`);
    const within = (percent) =>
      identities.filter((identity) => armFor({ name: 'desk', split: { percent } }, { identity }));
    expect([within(0).length, within(100).length]).toEqual([0, 5000]);
    expect(within(10).length / 5000).toBeCloseTo(0.1, 1.6);
    const wider = new Set(within(30));
    expect(within(10).filter((identity) => !wider.has(identity))).toEqual([]);
  });

  it('stores and shows no secret', async () => {
    const world = await prompted({ template: `Use ${MODEL_KEY}`, tags: ['shop'] });
    expect(world.stored.read('promptVersions')).toMatchObject([{ content: { template: 'Use [secret]' } }]);
    expect((await world.admin('/prompts/desk')).template).toBe('Use [secret]');
    expect((await world.admin('/prompts?tag=shop')).items).toMatchObject([{ name: 'desk', number: 1 }]);
    expect(await world.admin('/prompts?tag=other')).toEqual({ items: [], total: 0 });
  });
});

describe('a pin outside the server', () => {
  it('is read from the store by a command, or from a copy in the files', async () => {
    const first = { template: 'Greet $${x} {{ who }}.', variables: { who: {} } };
    const system = { prompt: { name: 'desk' }, vars: { who: '{{ inputs.who }}' } };
    const nodes = { ask: { type: 'model', system, prompt: 'Go' } };
    const greet = {
      inputs: { who: { type: 'string' } },
      nodes,
      outputs: { said: { type: 'string', value: '{{ ask.text }}' } },
    };
    const world = await prompted(first, { agents: { host: {} }, workflows: { greet } });
    const { version } = await world.admin('/prompts/desk');
    const pinned = { greet: { nodes: { ask: { system: { prompt: { name: 'desk', version } } } } } };
    await change(world, { prompts: { desk: { template: NEW } }, workflows: pinned });
    const run = (...more) =>
      command('workflow', 'run', 'greet', '--input', '{"who":"Bo"}', '--json', '--config', world.folder, ...more);
    expect(JSON.parse((await run('--no-store')).stdout).output).toEqual({ said: 'Greet ${x} Bo.' });

    world.configure({
      evals: {
        pinned: {
          prompt: { name: 'desk', version },
          cases: [{ inputs: { who: 'Al' }, input: 'Go', expect: { contains: 'Al.' } }],
        },
      },
    });
    expect(await command('eval', '--config', world.folder)).toMatchObject({ code: 0 });

    const copy = (await command('prompts', 'desk', '--show', version, '--config', world.folder)).stdout;
    writeFiles(world.folder, { 'hostline.ci.yaml': { store: { mongo: null, redis: null, path: './none' } } });
    expect(await run('--no-store', '--profile', 'ci')).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('neither'),
    });
    writeFiles(world.folder, { 'prompts/desk-stable.md': copy });
    expect(JSON.parse((await run('--no-store', '--profile', 'ci')).stdout).output).toEqual({ said: 'Greet ${x} Bo.' });
    expect(existsSync(join(world.folder, 'none'))).toBe(false);
  });

  itOnce("is named in the trace of a workflow's model call", async () => {
    const nodes = { ask: { type: 'model', system: { prompt: 'desk' }, prompt: '{{ inputs.text }}' } };
    const workflows = { w: { inputs: { text: { type: 'string' } }, nodes, reply: '{{ ask.text }}' } };
    const host = { persona: undefined, mode: 'workflow', workflow: 'w', tags: ['shop'] };
    const world = await prompted({ template: OLD }, { workflows, agents: { host } });
    expect(await world.person('1').asks('hi')).toBe('Be brief. Be kind.');
    await expect
      .poll(async () => JSON.stringify(await world.spans(world.turns()[0])))
      .toContain(`"promptName":"desk","promptVersion":"${idOf(OLD)}"`);
  });
});

describe('the history', () => {
  it('numbers versions that arrive together, and drops the oldest that nothing pins', async () => {
    const location = storeLocation(ON_CLUSTER ? emptyCluster() : { path: './data' }, tempFolder());
    const store = await openStore(
      location,
      createLogger('silent', (text) => text),
    );
    onTestFinished(() => store.close());
    const history = await PromptHistory.open(store);
    const record = (version) => history.record('p', version, { template: version, variables: {} }, ['pinned']);
    await record('pinned');
    await Promise.all(['a', 'b', 'a', 'c', 'b'].map(record));
    expect((await history.list('p')).map(({ number }) => number)).toEqual([4, 3, 2, 1]);
    for (let count = 0; count < MAX_VERSIONS; count++) await record(`v${count}`);
    const kept = await Promise.all(['pinned', 'a', 'v0'].map((version) => history.get('p', version)));
    expect(kept.map(Boolean)).toEqual([true, false, true]);
    expect(await history.count('p')).toBe(MAX_VERSIONS + 1);
  });
});
