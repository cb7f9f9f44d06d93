// docs/quality.md gives the method.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { loadConfig } from '../dist/config/load.js';
import { openKnowledge } from '../dist/open-knowledge.js';
import { configFormat } from '../dist/schema.js';
import { plainBm25 } from './plain-bm25.js';
import { routingQuality, routingTable } from './routing.js';

const TARGETS = { 'xquad-en': 0.935, 'clapnq-en': 0.905, 'xquad-zh': 0.94, 'cmrc2018-zh': 0.975 };
/** Requests to an assistant, which no encyclopedia passage answers. */
const UNRELATED = { en: 'clinc150-en', zh: 'xsid-zh' };
const SMALL_BASE = 20;
const INDEX_LIMIT_MS = 300_000;

const { values, positionals } = parseArgs({ allowPositionals: true, options: { tuning: { type: 'boolean' } } });
const [dataDir] = positionals;
if (!dataDir || !existsSync(join(dataDir, 'retrieval'))) {
  console.error('Name the folder of data sets: npm run bench:quality -- DATA_DIR. docs/quality.md gives its layout.');
  process.exit(2);
}

const readRows = (...path) =>
  readFileSync(join(dataDir, ...path), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const shareOf = (items, holds) => Number((items.filter(holds).length / items.length).toFixed(3));

/** Indexes the passages as a folder of Markdown files, and gives `use` a search for their ids. */
async function withBase(corpus, use) {
  const folder = mkdtempSync(join(tmpdir(), 'hostline-quality-'));
  mkdirSync(join(folder, 'passages'));
  for (const [number, { title, text }] of corpus.entries())
    writeFileSync(join(folder, 'passages', `${number}.md`), `# ${title}\n\n${text}\n`);
  writeFileSync(join(folder, 'hostline.yaml'), 'agents: { host: {} }\nknowledge: { set: { sources: [passages] } }\n');
  const { knowledge, close } = await openKnowledge(loadConfig(configFormat, { folder }), async () => {});
  try {
    const base = knowledge.bases.get('set');
    await base.untilIndexed(INDEX_LIMIT_MS);
    if (base.status().documents !== corpus.length) throw new Error(`not all indexed: ${JSON.stringify(base.status())}`);
    const { signal } = new AbortController();
    return await use(async (query) =>
      (await base.search({ query, signal })).map(({ source }) => corpus[/\d+/.exec(source)[0]].id),
    );
  } finally {
    await close();
    rmSync(folder, { recursive: true });
  }
}

async function measure(set, target) {
  const [corpus, all] = ['corpus', 'queries'].map((part) => readRows('retrieval', set, `${part}.jsonl`));
  const isTuning = (_, index) => index % 3 === 0;
  const queries = values.tuning ? all.filter(isTuning) : all;
  const others = readRows('intent', UNRELATED[set.slice(-2)], values.tuning ? 'train.jsonl' : 'test.jsonl');
  const baseline = plainBm25(corpus);
  const findsNothing = async (search) => {
    const results = [];
    for (const { text } of others) results.push(await search(text));
    return shareOf(results, (found) => found.length === 0);
  };
  const inSmallBase = await withBase(corpus.slice(0, SMALL_BASE), findsNothing);
  return withBase(corpus, async (search) => {
    const results = [];
    for (const { text, relevant } of queries) results.push({ relevant, found: await search(text) });
    const first = ({ relevant, found }) => relevant.includes(found[0]);
    return {
      set,
      queries: queries.length,
      'Recall@1': shareOf(results, first),
      target,
      baseline: shareOf(queries, ({ text, relevant }) => relevant.includes(baseline(text))),
      'not tuned on': values.tuning
        ? ''
        : shareOf(
            results.filter((...row) => !isTuning(...row)),
            first,
          ),
      'Recall@5': shareOf(results, ({ relevant, found }) => found.some((id) => relevant.includes(id))),
      'no hit': shareOf(results, ({ found }) => found.length === 0),
      'no hit, unrelated': await findsNothing(search),
      [`same, ${SMALL_BASE} passages`]: inSmallBase,
      passed: results.filter(first).length / results.length >= target,
    };
  });
}

const retrieval = [];
for (const [set, target] of Object.entries(TARGETS)) retrieval.push(await measure(set, target));
console.log('Retrieval, by keywords at default settings');
console.table(Object.fromEntries(retrieval.map(({ set, ...row }) => [set, row])));

if (!values.tuning) {
  const routing = await routingQuality(dataDir);
  console.log(`\nRouting, with no model\n${routingTable(routing)}`);
  process.exitCode = [...retrieval, ...routing].every(({ passed }) => passed) ? 0 : 1;
}
