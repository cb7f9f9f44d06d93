// Node spends most of a start finding and opening files, so the command is joined into a few. What `tsc` wrote stays
// beside them for the child processes, and `import.meta.url` goes on naming it.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { rolldown } from 'rolldown';
import { precompile } from './precompile.js';
import { stableShapes } from './stable-shapes.js';

/** Those that every start loads. Any other package is imported from `node_modules` when it is needed. */
const JOINED = [
  ...['@cfworker/json-schema', 'commander', 'cookie', 'croner', 'dotenv', 'eventsource-parser', 'express'],
  ...['fastest-levenshtein', 'get-east-asian-width', 'liquidjs', 'lru-cache', 'luxon', 'markdown-it'],
  ...['markdown-it-cjk-friendly', 'p-limit', 'pino', 'porter2', 'undici', 'yaml', 'zod'],
];
const DIST = resolve('dist');
const START = join(DIST, 'cli', 'start.js');

const isOwn = (file) => file.startsWith(DIST);
const packageOf = (specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0];

const ownAddresses = {
  name: 'own-addresses',
  transform(code, file) {
    if (!isOwn(file) || !code.includes('import.meta.url')) return undefined;
    const path = JSON.stringify(`../${relative(DIST, file).replaceAll('\\', '/')}`);
    return code.replaceAll('import.meta.url', `new URL(${path}, import.meta.url).href`);
  },
};

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((entry) => /^licen[sc]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8').trim() : ''}`;
}

export async function bundle() {
  const build = await rolldown({
    input: join(DIST, 'cli', 'main.js'),
    platform: 'node',
    plugins: [ownAddresses, stableShapes],
    external: (specifier, importer = '') =>
      isOwn(importer) && !specifier.startsWith('.') && !isAbsolute(specifier) && !JOINED.includes(packageOf(specifier)),
  });
  const { output } = await build.write({
    dir: DIST,
    entryFileNames: 'cli/main.js',
    chunkFileNames: 'bundle/[name].js',
    comments: false,
    codeSplitting: { groups: [{ name: 'server', test: (file) => file === START }] },
  });
  await precompile(join(DIST, 'bundle', 'server.js'));
  const folders = output.flatMap(({ moduleIds = [] }) =>
    moduleIds.flatMap((file) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0] ?? []),
  );
  const licences = [...new Set(folders)].filter(existsSync).map(licenceOf);
  writeFileSync(join(DIST, 'bundle', 'LICENSES.txt'), `${[...new Set(licences)].sort().join('\n\n\n')}\n`);
}
