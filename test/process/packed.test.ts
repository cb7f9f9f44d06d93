import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { webVisitors } from '../stand-ins/web-visitors.js';
import { pdf, xlsx } from '../support/documents.js';
import { tempFolder } from '../support/folder.js';
import { serve } from '../support/http.js';
import { hostline, spawnHostline } from '../support/process.js';

const { bin, dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
/** scripts/try-install.js names a real install. */
const installedIn = process.env.HOSTLINE_INSTALLED_IN;
let project;
let installed;
let main;

/** What `npm pack` takes, with nothing beside it but its dependencies. */
function layOut() {
  const [{ files }] = JSON.parse(execFileSync('npm', ['pack', '--dry-run', '--json', '--ignore-scripts']).toString());
  for (const { path } of files) cpSync(path, join(installed, path));
  for (const name of Object.keys(dependencies)) {
    const link = join(project, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(resolve('node_modules', name), link);
  }
}

beforeAll(() => {
  project = installedIn ?? mkdtempSync(join(tmpdir(), 'hostline-'));
  installed = join(project, 'node_modules', 'hostline');
  main = installedIn ? join(project, 'node_modules', '.bin', 'hostline') : join(installed, bin.hostline);
  if (!installedIn) layOut();
});
afterAll(() => void (installedIn ?? rmSync(project, { recursive: true })));

async function succeeds(cwd, line, input = '') {
  const { code, stdout, stderr } = await hostline(line.split(' '), { main, cwd, input });
  expect(code, `hostline ${line}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

it('imports no package but its dependencies, and holds no secrets or data', () => {
  const files = readdirSync(installed, { recursive: true }).filter((file) => !file.startsWith('node_modules'));
  const IMPORT =
    /(?:^import |^(?:import|export|\}).* from |\bimport\(|\burl\)(?:\.resolve)?\()['"]((?:@[\w.-]+\/)?\w[\w.:-]*)/gm;
  const imported = files
    .filter((file) => /^dist\/(?!dashboard\/).*\.js$/.test(file))
    .flatMap((file) => [...readFileSync(join(installed, file), 'utf8').matchAll(IMPORT)].map(([, name]) => name));
  const declared = { ...dependencies, ...peerDependencies };

  expect(imported).toEqual(expect.arrayContaining(['zod', 'discord.js', 'html-to-text', '@pydantic/monty']));
  expect([...new Set(imported)].filter((name) => !isBuiltin(name) && !(name in declared))).toEqual([]);
  expect(files.filter((file) => /(^|\/)\.env$|\.db$/.test(file))).toEqual([]);
});

it('writes the example, checks it, and serves its web chat and the dashboard', async () => {
  const cwd = tempFolder();
  await succeeds(cwd, 'init');
  await succeeds(cwd, 'check');
  await succeeds(cwd, 'doctor');
  const { output } = spawnHostline(['start'], { main, cwd, env: { PORT: '0' } });
  await expect.poll(() => output.stdout + output.stderr).toContain('Dashboard:');
  const [chat, dashboard] = ['Web chat', 'Dashboard'].map((name) => RegExp(`${name}: +(\\S+)`).exec(output.stdout)[1]);

  for (const page of [chat, dashboard]) {
    const response = await fetch(page);
    const [, script] = /<script[^>]* src="(.*?)"/.exec(await response.text());
    expect((await fetch(new URL(script, response.url))).headers.get('content-type')).toContain('javascript');
  }
  const visitors = await webVisitors();
  visitors.attach(chat.replace(/\/$/, ''));
  await visitors.deliver(visitors.event({ user: '1', text: 'Is the server healthy?' }));
  await expect.poll(() => JSON.stringify(visitors.messagesIn('1'))).toContain('Up for');
  expect(output.stderr).not.toMatch(/"level":"(warn|error)"/);
  expect(readFileSync(join(cwd, 'data', '.gitignore'), 'utf8')).toBe('*\n');
  // One of its cases quotes the manual.
  expect(JSON.parse(await succeeds(cwd, 'eval --json')).experiments).toHaveLength(1);
});

it('writes a template', async () => {
  const cwd = tempFolder();
  await succeeds(cwd, 'init --template support');
  const filesIn = (folder) => readdirSync(folder, { recursive: true });
  expect(filesIn(join(cwd, 'config'))).toEqual(expect.arrayContaining(filesIn('templates/support')));
});

it('finds what runs in other processes and threads', async () => {
  const site = await serve(() => [200, '<h1>Opening hours</h1><p>From nine</p>', { 'content-type': 'text/html' }]);
  const code = (language) => ({ type: 'code', description: 'Multiplies.', language, code: '6 * 7' });
  const cwd = tempFolder({
    'config/hostline.yaml': {
      agents: { host: { knowledge: ['shop'] } },
      knowledge: { shop: { sources: ['./returns.pdf', './prices.xlsx'] } },
      skills: {
        js: code('javascript'),
        py: code('python'),
        page: { type: 'fetch', allowPrivate: ['127.0.0.1'] },
        mcp: { type: 'mcp', command: 'node', args: [resolve('test/stand-ins/mcp-stdio.js')], effect: 'read' },
      },
      commands: {
        js: { skill: 'js' },
        py: { skill: 'py' },
        page: { skill: 'page' },
        pid: { skill: 'mcp', operation: 'pid' },
      },
    },
    'config/returns.pdf': pdf([[['Returns are free for thirty days.', 700]]]),
    'config/prices.xlsx': xlsx({
      Prices: [
        ['item', 'price'],
        ['oolong teapot', 19],
      ],
    }),
    'cases.xlsx': xlsx({ Cases: [['input'], ['Are returns free?']] }),
  });
  const said = ['/js', '/py', `/page ${site.url}`, '/pid', 'Are returns free?', 'oolong teapot price'];
  const answers = (await succeeds(cwd, 'chat --json', said.join('\n'))).trim().split('\n');

  expect(answers.map((line) => JSON.parse(line).text)).toEqual(
    [/42/, /42/, /From nine/, /^\W*\d+\W*$/, /thirty days/, /19/].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(await succeeds(cwd, 'dataset import faq cases.xlsx')).toMatch(/\b1 case/);
});
