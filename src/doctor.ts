import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { importAgentFeatures } from './agents/botkit/library.js';
import { channelPlans } from './channel-plans.js';
import type { LoadedConfig } from './config/load.js';
import type { AdapterContext, Diagnosis } from './core/adapter.js';
import { describeError } from './core/errors.js';
import type { Logger } from './core/logger.js';
import { MINUTE, SECOND, withTimeout } from './core/time.js';
import { checkModel } from './models/check.js';
import { openSnapshot, openStore } from './open-store.js';
import type { Config } from './schema.js';
import { channelState, channelStateSpec } from './sessions/channel-state.js';
import { entriesOf } from './skills/catalog.js';
import { misfits } from './skills/fit.js';
import { type OpenSkill, SkillLibrary } from './skills/library.js';
import type { SkillServices } from './skills/skill.js';
import type { SkillConfig } from './skills/skill-types.js';
import { storedFormat } from './store/format.js';
import { storeLocation } from './store/schema.js';
import { IN_MEMORY, type Store, StoreInUse } from './store/store.js';
import { createLogger } from './text/logger.js';
import { Redactor } from './text/redactor.js';

const CHANNEL_TIMEOUT_MS = 30 * SECOND;
const MODEL_TIMEOUT_MS = 2 * MINUTE;

export interface Finding {
  /** The config key that was tried. */
  subject: string;
  status: Diagnosis['status'] | 'failed';
  detail: string;
}

/** Tries the store, each model, skill, knowledge base and channel. It receives and sends no message, so it is safe beside a server. */
export async function diagnose(loaded: LoadedConfig<Config>): Promise<Finding[]> {
  const { config, secrets, folder } = loaded;
  const redactor = new Redactor();
  redactor.add(secrets);
  const log = createLogger('silent', redactor.redact);
  const attempt = async (subject: string, check: () => Promise<Diagnosis>): Promise<Finding> => {
    const { status, detail } = await check().catch((error) => ({
      status: 'failed' as const,
      detail: describeError(error),
    }));
    return { subject, status, detail: redactor.redact(detail).replace(/[\s\p{Cc}]+/gu, ' ') };
  };

  let real: Store | undefined;
  let besideServer = false;
  const storeFinding = await attempt('store', async () => {
    const location = storeLocation(config.store, folder);
    const path = location.kind === 'embedded' ? location.folder : undefined;
    // Making the folder here could give it the wrong owner.
    if (path && !existsSync(path)) return canCreate(path);
    try {
      real = await openStore(location, log);
      await real.requireIdle();
    } catch (error) {
      besideServer = error instanceof StoreInUse;
      if (!besideServer) throw error;
    }
    if (real) return tryStore(real, path);
    return { status: 'skipped', detail: `a running server is using ${path}. Its /readyz tells whether it can write` };
  });
  const store = real ?? (await openStore(IN_MEMORY, log));
  try {
    const models = Object.entries(config.models).map(([name, model]) =>
      attempt(`models.${name}`, async () => ({
        status: 'ok',
        detail: await withTimeout(MODEL_TIMEOUT_MS, undefined, (signal) =>
          checkModel(name, model, signal, log, folder),
        ),
      })),
    );
    const agents = Object.entries(config.agents)
      .filter(([, { mode }]) => mode === 'botkit')
      .map(([name, agent]) =>
        attempt(`agents.${name}`, async () => {
          const { features } = await importAgentFeatures(agent, folder);
          return { status: 'ok', detail: `its feature modules load: ${features.size}` };
        }),
      );
    const skills = Object.entries(config.skills).map(([name, skill]) =>
      attempt(`skills.${name}`, () => trySkill(name, skill, folder, redactor, log)),
    );
    const bases = Object.entries(config.knowledge).map(([name, base]) =>
      attempt(`knowledge.${name}`, async () => {
        const { tryBase } = await import('./knowledge/try-base.js');
        const canSee = Object.values(config.models).some(({ vision }) => vision);
        const detail = await withTimeout(MODEL_TIMEOUT_MS, undefined, (signal) =>
          tryBase(base, canSee, { folder, signal, log }, () => uploadNames(loaded, name).catch(() => [])),
        );
        return { status: 'ok', detail };
      }),
    );
    const channels = channelPlans(loaded).map(({ name, create }) =>
      attempt(`channels.${name}`, async () => {
        const adapter = await create(await idleContext(name, store, redactor, log));
        const found = withTimeout(CHANNEL_TIMEOUT_MS, undefined, async (signal) =>
          adapter.check?.({ signal, besideServer }),
        );
        return (await found) ?? { status: 'ok', detail: 'it has no credentials to try' };
      }),
    );
    return [storeFinding, ...(await Promise.all([...models, ...agents, ...skills, ...bases, ...channels]))];
  } finally {
    await store.close();
  }
}

/** Rejects if there is no store to read, which is a finding of its own. */
async function uploadNames({ config, folder }: LoadedConfig<Config>, base: string): Promise<string[]> {
  const { uploadNamesIn } = await import('./knowledge/stored/copy.js');
  const snapshot = await openSnapshot(storeLocation(config.store, folder));
  return uploadNamesIn(snapshot, base).finally(() => snapshot.close());
}

async function trySkill(
  name: string,
  config: SkillConfig,
  folder: string,
  redactor: Redactor,
  log: Logger,
): Promise<Diagnosis> {
  // No tool is run, so none asks for a service.
  const services = {} as SkillServices;
  const { redact } = redactor;
  const library = new SkillLibrary({ log, services, redact, conceal: (_key, secret) => redactor.add([secret]) });
  try {
    const [skill] = (await library.open({ [name]: config }, folder)) as [OpenSkill];
    const found = await withTimeout(CHANNEL_TIMEOUT_MS, undefined, async (signal) => skill.toolset.check?.(signal));
    const catalogued = entriesOf(skill, skill.toolset.tools());
    const problems = skill.toolset.fixed ? misfits(catalogued).map(([, message]) => message) : catalogued.problems;
    if (problems.length > 0) throw new Error(problems.join('; '));
    return { status: 'ok', detail: found ?? 'it loads, and was not called' };
  } finally {
    await library.close();
  }
}

function canCreate(path: string): Diagnosis {
  let parent = dirname(path);
  while (!existsSync(parent)) parent = dirname(parent);
  try {
    accessSync(`${parent}/`, constants.W_OK);
  } catch (error) {
    throw new Error(`${path} cannot be made: ${describeError(error)}. Point \`store.path\` at a writable folder`);
  }
  return { status: 'ok', detail: `${path} will be made on first start` };
}

async function tryStore(store: Store, folder: string | undefined): Promise<Diagnosis> {
  const path = folder ?? 'MongoDB';
  const format = await storedFormat(store);
  await store.blobs.put('doctor', Uint8Array.of(1), Date.now()).catch((error) => {
    throw new Error(
      `${path} cannot be written: ${describeError(error)}. Check its permissions and the disk's free space`,
    );
  });
  return { status: 'ok', detail: `${path} is writable, and has format ${format}${folder ? '' : '. Redis answers'}` };
}

/** An adapter gets its saved state, such as a login, and no way to take a message. */
async function idleContext(name: string, store: Store, redactor: Redactor, log: Logger): Promise<AdapterContext> {
  const refuse = (): never => {
    throw new Error('the channel is only being checked');
  };
  return {
    name,
    log,
    state: channelState(await store.collection(channelStateSpec), name),
    conceal: (_key, secret) => redactor.add([secret]),
    login: { showQr: refuse, askCode: refuse },
    accept: refuse,
    acceptAndReply: refuse,
    allows: refuse,
    commands: refuse,
    take: refuse,
    file: refuse,
    recent: refuse,
    publish: refuse,
    subscribe: refuse,
  };
}
