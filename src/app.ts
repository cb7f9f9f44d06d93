import { renderMarkdown } from './adapters/render/render.js';
import type { Agents } from './agents/agents.js';
import { FeatureLibrary } from './agents/botkit/library.js';
import { eraseFeatureState, featureStateSpec } from './agents/botkit/state.js';
import { channelPlans } from './channel-plans.js';
import type { LoadedConfig } from './config/load.js';
import { configVersion } from './config/version.js';
import type { TableService } from './core/table.js';
import { Datasets } from './evals/datasets/datasets.js';
import { Experiments } from './evals/experiments/experiments.js';
import { Keeper } from './evals/experiments/keeper.js';
import type { Stage } from './evals/sandbox/stage.js';
import { Knowledge, type KnowledgePlan } from './knowledge/knowledge.js';
import { type Memory, openMemory } from './memory/memory.js';
import { Tables } from './memory/tables.js';
import { loadModels, type Models } from './models/models.js';
import { openStore } from './open-store.js';
import { type FindVersion, PromptHistory } from './prompts/history.js';
import { Playground } from './prompts/playground.js';
import type { Prompts } from './prompts/prompts.js';
import type { Config } from './schema.js';
import { ApiDoor } from './sessions/api/door.js';
import { Traffic } from './sessions/browse/traffic.js';
import { knowledgeMeter } from './sessions/budgets/spending.js';
import { Erasures } from './sessions/erasure/erasures.js';
import { Guard } from './sessions/guard/guard.js';
import { healthReport } from './sessions/health.js';
import type { ShowQr } from './sessions/login.js';
import { ownersOf } from './sessions/memory/owners.js';
import type { SessionConfig } from './sessions/schema.js';
import { type ChannelPlan, Sessions } from './sessions/sessions.js';
import { type Built, buildSetup } from './setup.js';
import { SkillLibrary } from './skills/library.js';
import type { SkillServices } from './skills/skill.js';
import { migrate } from './store/format.js';
import { IN_MEMORY, type Store, type StoreLocation } from './store/store.js';
import { createLogger, type LogOutput, type RootLogger } from './text/logger.js';
import { Redactor } from './text/redactor.js';
import { AuditLog, auditSpec } from './traces/audit-log.js';
import { TraceStore } from './traces/trace-store.js';
import { Tracer } from './traces/tracer.js';
import { Triggers } from './triggers/triggers.js';
import { Runs } from './workflows/runs.js';

interface AppOptions {
  location: StoreLocation;
  logOutput?: LogOutput;
  showQr?: ShowQr;
  /** Runs these channels instead of the config's. */
  standIn?: { config: SessionConfig; plans: ChannelPlan[] };
  /** It answers nobody, and is there for its sandboxes. No Botkit module is loaded. */
  lendsOnly?: boolean;
  /** Where an app on a store in memory finds the versions of prompts that the real store has recorded. */
  promptVersions?: FindVersion;
  /** Puts data in the store before anything uses it. */
  fill?(store: Store): Promise<void>;
  /** Gives a store to use in place of the one at `location`, which it must close with itself. */
  extend?(store: Store, log: RootLogger): Promise<Store>;
}

/** Hostline without its HTTP server: the one place where the parts are wired together. */
export interface App {
  readonly config: Config;
  /** A digest of the config, which tells nothing of its secrets. */
  readonly configVersion: string;
  readonly agents: Agents;
  readonly prompts: Prompts;
  readonly playground: Playground;
  promptHistory: PromptHistory;
  log: RootLogger;
  store: Store;
  tracer: Tracer;
  auditLog: AuditLog;
  sessions: Sessions;
  triggers: Triggers;
  tables: TableService;
  erasures: Erasures;
  traffic: Traffic;
  datasets: Datasets;
  experiments: Experiments;
  keeper: Keeper;
  api: ApiDoor;
  knowledge: Knowledge;
  runs: Runs;
  /** For sandboxes of the present config. */
  stage(): Promise<Stage>;
  /** Changes nothing if it rejects. */
  apply(loaded: LoadedConfig<Config>): Promise<void>;
  close(): Promise<void>;
}

type Current = Built & { knowledge: KnowledgePlan; playground: Playground; stage?: Stage };

export async function openApp(
  first: LoadedConfig<Config>,
  { location, logOutput, showQr, standIn, lendsOnly, promptVersions, fill, extend }: AppOptions,
): Promise<App> {
  const redactor = new Redactor();
  const { redact } = redactor;
  const log = createLogger(first.config.server.logLevel, redact, logOutput);
  let config = first.config;
  let sessions: Sessions;
  let triggers: Triggers;
  let memory: Memory;
  let tables: TableService;
  let runs: Runs;
  let promptHistory: PromptHistory;

  const modelsOf = ({ config, secrets, folder }: LoadedConfig<Config>): Promise<Models> => {
    redactor.add(secrets);
    return loadModels(config.models, log, folder);
  };
  const conceal = (name: string, secret: string): void => redactor.replace(name, secret);
  const services: SkillServices = {
    health: () => healthReport(sessions, store),
    reminders: () => triggers.reminders,
    tables: () => tables,
  };
  const skillLibrary = new SkillLibrary({ log, conceal, redact, services });
  const build = async (loaded: LoadedConfig<Config>, models: Models): Promise<Current> => {
    const { config, folder, secrets } = loaded;
    const guard = await Guard.load(config, folder);
    const skills = await skillLibrary.open(config.skills, folder);
    const features = await library.load(lendsOnly ? {} : config.agents, folder, config.privacy.retain.turns);
    const plan = await knowledge.plan(config.knowledge, folder, models);
    const [version, findPrompt] = [configVersion(config, secrets), promptVersions ?? promptHistory.find];
    const built = await buildSetup(
      { loaded, version, models, guard, skills, features, bases: plan.bases, findPrompt },
      { config: standIn?.config ?? config, context: () => sessions.context, runs, log, redact },
    );
    await built.prompts.record(promptHistory, redact);
    return { ...built, knowledge: plan, playground: new Playground(built.prompts, models.chat, redact) };
  };
  const stage = async (): Promise<Stage> => {
    const { stageOf } = await import('./sandbox.js');
    const openStoreInMemory = (): Promise<Store> => openStore(IN_MEMORY, log);
    setup.stage ??= stageOf(setup, { context: sessions.context, health: services.health, openStoreInMemory });
    return setup.stage;
  };

  const firstModels = await modelsOf(first);
  const opened = await openStore(location, log);
  const extended = extend?.(opened, log).catch(async (error) => {
    await opened.close();
    throw error;
  });
  const store = (await extended) ?? opened;
  const knowledge = new Knowledge({ store, log, redact, meter: (base) => knowledgeMeter(sessions.context, base) });
  let setup: Current;
  let library: FeatureLibrary;
  let tracer: Tracer;
  let auditLog: AuditLog;
  let erasures: Erasures;
  let traffic: Traffic;
  let datasets: Datasets;
  let experiments: Experiments;
  let api: ApiDoor;
  try {
    await migrate(store);
    await fill?.(store);
    memory = await openMemory(store);
    promptHistory = await PromptHistory.open(store);
    runs = await Runs.open(store, redact);
    tables = new Tables(
      memory.rows,
      (identity) => ownersOf(setup, identity),
      () => config.privacy.retain.rows,
    );
    const featureStates = await store.collection(featureStateSpec);
    library = new FeatureLibrary(featureStates, log, redact);
    setup = await build(first, firstModels);
    // A trace is found by its turn, also when it is to be erased.
    const traceLife = (): number => Math.min(config.privacy.retain.traces, config.privacy.retain.turns);
    const tracing = { enabled: () => config.traces.enabled, retentionMs: traceLife };
    tracer = new Tracer(await TraceStore.open(store), tracing, redact, log);
    auditLog = new AuditLog(await store.collection(auditSpec), () => config.privacy.retain.audit, redact);
    sessions = await Sessions.open({
      store,
      tracer,
      auditLog,
      log,
      redact,
      conceal,
      showQr,
      memory,
      runs,
      setup,
      render: renderMarkdown,
    });
    triggers = await Triggers.open(store, sessions.context, () => config);
    traffic = await Traffic.open(store, sessions.context.activity, log);
    datasets = await Datasets.open(store);
    experiments = await Experiments.open(store);
    api = new ApiDoor(store, sessions.context);
    await api.declare();
    erasures = await Erasures.open(store, sessions.context, {
      datasetCases: ({ identities }, signal) => datasets.erase(identities, signal),
      experimentResults: ({ identities }) => experiments.erase(identities),
      apiConversations: (person) => api.erase(person),
      reminders: (person) => triggers.reminders.erase(person),
      dialogs: ({ accounts }, signal) => eraseFeatureState(featureStates, accounts, signal),
    });
    await sessions.configure(setup, standIn?.plans ?? channelPlans(first));
    knowledge.follow(setup.knowledge);
  } catch (error) {
    await knowledge.close();
    await skillLibrary.close();
    await store.close();
    throw error;
  }

  const keeper = new Keeper({ experiments, datasets, stage }, sessions.context);
  return {
    get config() {
      return config;
    },
    get configVersion() {
      return setup.version;
    },
    get agents() {
      return setup.agents;
    },
    get prompts() {
      return setup.prompts;
    },
    get playground() {
      return setup.playground;
    },
    promptHistory,
    log,
    store,
    tracer,
    auditLog,
    sessions,
    triggers,
    tables,
    erasures,
    traffic,
    datasets,
    experiments,
    keeper,
    api,
    knowledge,
    runs,
    stage,
    async apply(loaded) {
      try {
        const next = await build(loaded, await modelsOf(loaded));
        await sessions.configure(next, channelPlans(loaded));
        [config, setup] = [loaded.config, next];
        triggers.followConfig();
        knowledge.follow(next.knowledge);
      } finally {
        skillLibrary.keepOnly(setup.skills);
      }
      log.level = config.server.logLevel;
      await setup.features.retireOthers();
    },
    async close() {
      triggers.stop();
      await sessions.stop(config.server.drainTimeout);
      await keeper.close();
      await api.close();
      await Promise.all([library.close(), skillLibrary.close(), knowledge.close()]);
      await Promise.all([tracer.close(), sessions.context.ledger.close(), traffic.close()]);
      await store.close();
    },
  };
}
