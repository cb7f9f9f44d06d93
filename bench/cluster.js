// What a cluster costs, how it scales, and how soon it recovers, on a real MongoDB and Redis.
import { setTimeout as sleep } from 'node:timers/promises';
import mongoose from 'mongoose';
import { createClient } from 'redis';
import '../test/support/loopback-only.js';
import { startMongo, startRedis, whyNoServers } from '../test/support/servers.js';
import { compare, percentile, SETTLE_MS, withRig } from './rig.js';

const QUIET_MESSAGES = 100;
const SLOW = { modelDelayMs: 1000, concurrentTurns: 8, chats: 72, turnsPerReplica: 2 };
const CRASH = { modelDelayMs: 500, chats: 50, turns: 6, afterMs: 1300, skipRepeats: true };

export async function run(options) {
  if (whyNoServers()) throw new Error(whyNoServers());
  const servers = await startServers();
  const { rounds } = options;
  try {
    console.log('Cost, with one process and a model that has no delay');
    await compare(rounds, { Cluster: () => cost(options, servers), Embedded: () => cost(options) });
    console.log(`Scaling, with a model that takes ${SLOW.modelDelayMs} ms and ${SLOW.concurrentTurns} concurrentTurns`);
    await compare(rounds, { '3 replicas': () => throughput(servers, 3), '1 replica': () => throughput(servers, 1) });
    console.log(`Recovery from kill -9 of one replica of three, with a model that takes ${CRASH.modelDelayMs} ms`);
    await compare(rounds, {
      Seconds: async () => ({
        "Slowest answer, the channel's owner killed": await recovery(servers, 0),
        'Slowest answer, another replica killed': await recovery(servers, 1),
      }),
    });
  } finally {
    await servers.remove();
  }
}

async function startServers() {
  const [mongo, redis] = await Promise.all([startMongo({ replicaSet: true }), startRedis()]);
  const mongoClient = await mongoose.mongo.MongoClient.connect(mongo.url);
  const redisClient = await createClient({ url: redis.url, RESP: 2 }).connect();
  let databases = 0;
  return {
    async newStore() {
      await redisClient.flushAll();
      return { mongo: `${mongo.url}/bench${databases++}`, redis: redis.url };
    },
    replicasRunning: async () => (await redisClient.keys('*:replica:*')).length,
    async usage() {
      const { extra_info: cpu, network } = await mongoClient.db('admin').command({ serverStatus: 1 });
      const seconds = (await redisClient.info('cpu')).match(/(?<=used_cpu_(sys|user):)[\d.]+/g).map(Number);
      return {
        mongoMs: (cpu.user_time_us + cpu.system_time_us) / 1000,
        mongoRequests: network.numRequests,
        redisMs: (seconds[0] + seconds[1]) * 1000,
      };
    },
    /** Commands that a script runs inside Redis are no round trips. */
    async countRedisRequests(during) {
      const monitor = await redisClient.duplicate().connect();
      let requests = 0;
      await monitor.monitor((line) => {
        if (!/^[\d.]+ \[\d+ lua\]/.test(line)) requests++;
      });
      await during();
      monitor.destroy();
      return requests;
    },
    async remove() {
      redisClient.destroy();
      await mongoClient.close();
      await Promise.all([mongo.remove(), redis.remove()]);
    },
  };
}

function cost({ chats, turns, profile }, servers) {
  return withRig({ profile: servers && profile }, async (rig) => {
    const bot = rig.hostline({ store: await servers?.newStore() });
    const usage = async () => ({ ...(await bot.usage()), ...(await servers?.usage()) });
    await rig.ask(-1, 1);
    const before = await usage();
    const { latencies, perSecond } = await rig.load(chats, turns);
    // Work that is put off, such as writing traces, counts too.
    await sleep(SETTLE_MS);
    const after = await usage();
    const quiet = [];
    const askOneByOne = async () => {
      for (let count = 0; count < QUIET_MESSAGES; count++) quiet.push(await rig.ask((count % chats) + 1, turns));
      await sleep(300);
    };
    const redisRequests = await (servers ? servers.countRedisRequests(askOneByOne) : askOneByOne());
    const last = await usage();
    const each = (name) => (after[name] - before[name]) / latencies.length;
    return {
      "Hostline's CPU per message, ms": each('cpuMs'),
      "MongoDB's CPU per message, ms": each('mongoMs'),
      "Redis's CPU per message, ms": each('redisMs'),
      'MongoDB round trips per turn': (last.mongoRequests - after.mongoRequests) / QUIET_MESSAGES,
      'Redis round trips per turn': redisRequests / QUIET_MESSAGES,
      'Messages per second': perSecond,
      'Latency of one message, p50 ms': percentile(quiet, 0.5),
      'Memory when idle, MB': before.rssMb,
    };
  });
}

/** The first one owns the channel. */
async function startReplicas(rig, servers, count, limits) {
  const store = await servers.newStore();
  const bots = [rig.hostline({ store, limits })];
  await rig.ask(-1, 1);
  while (bots.length < count) bots.push(rig.hostline());
  while ((await servers.replicasRunning()) < count) await sleep(50);
  await sleep(1000);
  return bots;
}

function throughput(servers, replicas) {
  return withRig(SLOW, async (rig) => {
    await startReplicas(rig, servers, replicas, { concurrentTurns: SLOW.concurrentTurns });
    // A first turn loads code, and a short run is mostly its own start and end.
    await rig.load(SLOW.concurrentTurns * replicas, 1);
    return { 'Messages per second': (await rig.load(SLOW.chats, SLOW.turnsPerReplica * replicas)).perSecond };
  });
}

function recovery(servers, victim) {
  return withRig(CRASH, async (rig) => {
    const bots = await startReplicas(rig, servers, 3);
    const talking = rig.load(CRASH.chats, CRASH.turns);
    await sleep(CRASH.afterMs);
    await bots[victim].stop('SIGKILL');
    return Math.max(...(await talking).latencies) / 1000;
  });
}
