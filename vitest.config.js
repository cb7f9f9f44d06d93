import { defineConfig } from 'vitest/config';
import { LongestFirst } from './test/support/longest-first.js';
import { whyNoServers } from './test/support/servers.js';

const common = {
  setupFiles: ['test/support/loopback-only.js', 'test/support/declared-results.js'],
  // Loading the SDKs anew for each file is slow.
  isolate: false,
  unstubEnvs: true,
  // Limits for a test that hangs, far above what a slow machine needs. No test measures speed.
  testTimeout: 90_000,
  hookTimeout: 60_000,
  expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 15 } },
};

/** Telegram, the Official Account, WeCom and the web page cover every way in which a channel uses a cluster. */
const LIKE_OTHERS =
  'test/adapters/{botkit,discord-contract,feishu,line,messenger,slack-socket-mode,slack-webhook,wechat-ilink,wechat-kf,wechaty}.test.ts';

const embedded = { name: 'embedded', include: ['test/**/*.test.ts'], exclude: ['test/{cluster,failover}/**'] };
const cluster = {
  name: 'cluster',
  include: [
    'test/{adapters,admin,agents,apis,cluster,process,sessions,skills}/*.test.ts',
    'test/telemetry/{intake,metrics}.test.ts',
    'test/prompts/versions.test.ts',
    'test/store/fixtures.test.ts',
    'test/evals/{experiments,loop}.test.ts',
    'test/evals/datasets.test.ts',
    'test/access/{acts,sessions,table}.test.ts',
    'test/workflows/{runner,waiting,crashes,cli,routes}.test.ts',
  ],
  // These are about a platform, a page or the command line, and the contract covers their channels on both stores.
  exclude: [
    'test/process/{full-disk,soak,cli,code-cache,docker,packed,stable-shapes}.test.ts',
    'test/adapters/{browser,widget,discord-gateway,input-limits,slack-emulate,slack-sending,wechat-shared}.test.ts',
    ...(process.env.ALL_ON_CLUSTER ? [] : [LIKE_OTHERS]),
  ],
  globalSetup: ['test/support/shared-servers.js'],
};
// Each of these keeps three replicas and two servers busy, so they run last, and alone.
const failover = { name: 'failover', include: ['test/failover/*.test.ts'], sequence: { groupOrder: 1 }, maxWorkers: 1 };

const missing = whyNoServers();
if (missing && process.env.CI === 'true') throw new Error(missing);
if (missing) console.warn(`Skipping the suites on MongoDB and Redis: ${missing}`);

export default defineConfig({
  test: {
    sequence: { sequencer: LongestFirst },
    projects: (missing ? [embedded] : [embedded, cluster, failover]).map((project) => ({
      // Most tests wait on timers and sockets, so even a small machine gains from a few at once.
      test: { ...common, maxWorkers: 4, ...project },
    })),
  },
});
