// Checks the import rules that docs/architecture.md gives.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const BASE = ['core', 'config', 'text'];
/** What each folder of `src` may import besides itself. `root` is the files directly in `src`. */
const ALLOWED = {
  core: [],
  config: ['core'],
  text: ['core', 'config'],
  store: ['core', 'config'],
  traces: [...BASE, 'store'],
  models: BASE,
  prompts: [...BASE, 'store', 'models', 'skills'],
  skills: [...BASE, 'store'],
  knowledge: [...BASE, 'store', 'models'],
  memory: [...BASE, 'store', 'models'],
  workflows: [...BASE, 'store', 'models', 'prompts', 'skills', 'knowledge'],
  agents: [...BASE, 'store', 'models', 'prompts', 'skills', 'knowledge', 'memory'],
  sessions: [...BASE, 'store', 'knowledge', 'memory', 'traces', 'skills', 'workflows', 'agents'],
  adapters: BASE,
  triggers: [...BASE, 'store', 'skills', 'workflows', 'agents', 'sessions'],
  evals: [...BASE, 'store', 'models', 'prompts', 'knowledge', 'traces', 'skills', 'workflows', 'agents', 'sessions'],
  http: [
    ...BASE,
    'store',
    'prompts',
    'evals',
    'workflows',
    'knowledge',
    'memory',
    'traces',
    'agents',
    'sessions',
    'triggers',
  ],
  root: [
    ...BASE,
    'store',
    'knowledge',
    'memory',
    'traces',
    'models',
    'skills',
    'workflows',
    'agents',
    'sessions',
    'triggers',
    'adapters',
    'http',
    'prompts',
    'evals',
  ],
  cli: [
    ...BASE,
    'store',
    'traces',
    'prompts',
    'evals',
    'workflows',
    'knowledge',
    'memory',
    'sessions',
    'triggers',
    'adapters',
    'http',
    'root',
  ],
};
/** Packages that only one folder may load. */
const CONFINED = {
  'better-sqlite3': 'store/embedded/',
  mongoose: 'store/cluster/',
  redis: 'store/cluster/',
  bullmq: 'store/cluster/',
  '@larksuiteoapi/node-sdk': 'adapters/feishu/',
  'discord.js': 'adapters/discord/',
  '@discordjs/ws': 'adapters/discord/',
  '@slack/bolt': 'adapters/slack/',
  '@wecom/aibot-node-sdk': 'adapters/wecom/',
  '@line/bot-sdk': 'adapters/line/',
  wechaty: 'adapters/wechaty/',
  express: 'http/',
};
const IMPORT = /(?:^(?:import|export)\s(?:[^;']*?\sfrom\s)?|\b(import)\()'([^']+)'/gm;

const root = process.argv[2] ?? 'src';
const files = readdirSync(root, { recursive: true })
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => file.endsWith('.ts'));
const layerOf = (file) => (file.includes('/') ? file.split('/')[0] : 'root');
const folderOf = (file) => file.split('/').slice(0, -1).slice(0, 2).join('/');
const problems = [];

function violation(file, target, lazy) {
  const [from, to] = [layerOf(file), layerOf(target)];
  if (from !== to && !ALLOWED[from]?.includes(to)) return `${from} may not import ${to}`;
  if (folderOf(file) === folderOf(target)) return undefined;
  if (/^store\/\w+\//.test(target) && file !== 'open-store.ts')
    return "only open-store.ts may look behind the store's ports";
  const ofAdapter = /^adapters\/(?!render\/|terminal\/|shared\/)[\w-]+\/(?!schema\.ts)/.test(target);
  return ofAdapter && !lazy ? 'an adapter is loaded with import(), only when a channel uses it' : undefined;
}

const graph = new Map(files.map((file) => [file, []]));
for (const file of files) {
  for (const [, lazy, specifier] of readFileSync(`${root}/${file}`, 'utf8').matchAll(IMPORT)) {
    const report = (why) => why && problems.push(`${file} imports ${specifier}: ${why}`);
    if (specifier.startsWith('.')) {
      const target = posix.join(posix.dirname(file), specifier).replace(/\.js$/, '.ts');
      graph.get(file).push(target);
      report(violation(file, target, lazy));
    } else if (layerOf(file) === 'core') report('core imports nothing');
    else if (!file.startsWith(CONFINED[specifier] ?? '')) report(`only ${CONFINED[specifier]} may`);
  }
}

const cleared = new Set();
function findCycles(file, path) {
  if (path.includes(file)) return problems.push(`cycle: ${[...path.slice(path.indexOf(file)), file].join(' -> ')}`);
  if (cleared.has(file)) return;
  for (const target of graph.get(file) ?? []) findCycles(target, [...path, file]);
  cleared.add(file);
}
for (const file of files) findCycles(file, []);

console.log(problems.join('\n') || `The imports of ${files.length} files follow the rules.`);
process.exitCode = problems.length > 0 ? 1 : 0;
