import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { parse } from 'yaml';
import { sourceOf } from '../../src/cli/options.js';
import { loadConfig } from '../../src/config/load.js';
import { configFormat } from '../../src/schema.js';
import { storeLocation } from '../../src/store/schema.js';
import { tempFolder } from '../support/folder.js';
import { hostline, startProcess } from '../support/process.js';

const read = (file) => readFileSync(file, 'utf8');
const dockerfile = read('docker/Dockerfile').replaceAll('\\\n', '');
const instructions = (name) => [...dockerfile.matchAll(new RegExp(`^${name} (.*)`, 'gm'))].map(([, rest]) => rest);
const { server } = parse(read('docker/compose.yaml')).services;
const cluster = parse(read('docker/compose.cluster.yaml'), { merge: true }).services;
const replicas = Object.keys(cluster).filter((name) => cluster[name].build);

/** The variables that a service's container gets, with the image's /app standing for this clone. */
function environmentOf(service) {
  const ofImage = instructions('ENV').flatMap((line) => line.split(' ').map((pair) => pair.split('=')));
  const all = { ...Object.fromEntries(ofImage), ...service.environment };
  return {
    ...all,
    ...(all.ADMIN_TOKEN && { ADMIN_TOKEN: 'the-shared-admin-token' }),
    HOSTLINE_OVERRIDES: all.HOSTLINE_OVERRIDES.replace('/app/', ''),
  };
}

function configIn(service, folder, profile = undefined) {
  for (const [name, value] of Object.entries(environmentOf(service))) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  return loadConfig(configFormat, sourceOf({ config: folder, profile })).config;
}

const ownConfig = () =>
  tempFolder({
    'hostline.yaml': { server: { port: 8080, locale: 'zh-CN' }, store: { path: '/var/bot' }, agents: { host: {} } },
    'hostline.live.yaml': { server: { host: '127.0.0.1', logLevel: 'warn' } },
    '.env': 'PORT=9000',
  });

describe('the image', () => {
  it('copies only what exists, and the builder is sent nothing else', () => {
    const copied = instructions('COPY')
      .filter((line) => !line.startsWith('--from'))
      .flatMap((line) => line.split(' ').slice(0, -1));
    const [first, ...exceptions] = read('.dockerignore').match(/^[^#\n].*/gm);

    expect(copied.filter((path) => !existsSync(path))).toEqual([]);
    expect(first).toBe('*');
    expect(new Set(exceptions)).toEqual(new Set(copied.map((path) => `!${path}`)));
  });

  it('is built with every script that the build imports', () => {
    const needed = new Set(['scripts/build.js']);
    for (const file of needed)
      for (const [, path] of read(file).matchAll(/^import .* from '(\.[^']+)';$/gm)) needed.add(join(file, '..', path));
    const copied = instructions('COPY').flatMap((line) => line.split(' ').slice(0, -1));

    expect(needed).toContain('scripts/stable-shapes.js');
    expect([...needed].filter((file) => !copied.some((path) => `${file}/`.startsWith(`${path}/`)))).toEqual([]);
  });

  it('is healthy while the server is ready, and not once it has stopped', async () => {
    const [, ...args] = JSON.parse(/CMD (.*)/.exec(instructions('HEALTHCHECK')[0])[1]);
    const config = { server: { port: 0 }, store: { path: './data' }, agents: { host: {} } };
    const running = await startProcess(tempFolder({ 'hostline.yaml': config }));
    const env = { PORT: new URL(running.url).port };
    const check = () => new Promise((done) => execFile(process.execPath, args, { env }).on('close', done));

    expect(await check()).toBe(0);
    await running.stop();
    expect(await check()).toBe(1);
  });

  it('names the variable when its overrides are missing', async () => {
    const { code, stderr } = await hostline(['check'], { env: { HOSTLINE_OVERRIDES: 'docker/none.yaml' } });

    expect(code).toBe(2);
    expect(stderr).toMatch(/none\.yaml.*does not exist\. Check HOSTLINE_OVERRIDES/);
  });
});

describe.each([
  ['one container', server],
  ['a replica', cluster['replica-1']],
])('%s', (_name, service) => {
  it('accepts the example config, with no variable left to set', async () => {
    const { stdout } = await hostline(['check', '--json'], { env: environmentOf(service) });

    expect(JSON.parse(stdout)).toEqual({ ok: true, problems: [], unset: [] });
  });

  it("listens where Docker expects, and keeps the rest of an operator's config and profile", () => {
    expect(configIn(service, ownConfig(), 'live').server).toMatchObject({
      host: '0.0.0.0',
      port: Number(instructions('EXPOSE')[0]),
      locale: 'zh-CN',
      logLevel: 'warn',
    });
  });

  it('has time to drain before it is killed', () => {
    const { drainTimeout } = configIn(service, 'config').server;

    expect(Number(/^(\d+)s$/.exec(service.stop_grace_period)[1]) * 1000).toBeGreaterThan(drainTimeout);
  });
});

describe('the store', () => {
  it('of one container is in the volume, wherever the config puts it', () => {
    expect(server.volumes).toEqual([expect.stringMatching(/:\/config:ro$/), 'data:/data']);
    expect(storeLocation(configIn(server, ownConfig()).store, '/config')).toEqual({
      kind: 'embedded',
      folder: join('/', 'data'),
    });
  });

  it('of the replicas is MongoDB and Redis, and only the proxy is published', () => {
    expect(storeLocation(configIn(cluster['replica-1'], ownConfig()).store, '/config')).toEqual({
      kind: 'cluster',
      mongo: expect.stringContaining('//mongo:27017/'),
      redis: 'redis://redis:6379',
    });
    expect(Object.keys(cluster).filter((name) => cluster[name].ports)).toEqual(['proxy']);
  });
});

describe('the proxy', () => {
  it('knows every replica', () => {
    expect([...read('docker/nginx.conf').matchAll(/server (\S+):3000/g)].map(([, name]) => name)).toEqual(replicas);
  });
});
