// Parsing the server takes a third of a start. Node 20 can keep the bytecode of a script but not of a module, so the
// module's body becomes a script, and the module keeps only its imports and exports.
import { readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseAst } from 'rolldown/parseAst';
import { edited, nodesIn } from './syntax.js';

function split(code, scriptName) {
  const program = parseAst(code);
  const [imports, exports] = ['ImportDeclaration', 'ExportNamedDeclaration'].map((kind) =>
    program.body.filter(({ type }) => type === kind),
  );
  const namesIn = (lines) => new Set(lines.flatMap(({ specifiers }) => specifiers.map(({ local }) => local.name)));
  const textOf = (lines) => lines.map(({ start, end }) => code.slice(start, end)).join('\n');
  const [imported, exported] = [namesIn(imports), namesIn(exports)];
  const variables = new Set(
    program.body.flatMap(({ kind, declarations = [] }) =>
      declarations.filter(({ init }) => kind === 'let' || !init).map(({ id }) => id.name),
    ),
  );

  const edits = [...imports, ...exports].map(({ start, end }) => [start, end, '']);
  for (const { type, start, end, meta, left, argument } of nodesIn(program)) {
    if (type === 'ImportExpression') edits.push([start, start + 'import'.length, '__import']);
    if (type === 'MetaProperty' && meta.name === 'import') edits.push([start, end, '__meta']);
    const set = { AssignmentExpression: left, UpdateExpression: argument }[type]?.name;
    if (exported.has(set) && variables.has(set)) throw new Error(`Other chunks would not see ${set} change.`);
  }
  const [given, taken] = [imported, exported].map((names) => `{ ${[...names].join(', ')} }`);
  return {
    script: `'use strict'; (function (${given}, __import, __meta) {${edited(code, edits)}\nreturn ${taken};\n})`,
    module: [
      textOf(imports),
      `import { runCached } from '../cli/code-cache.js';`,
      `export const __script = runCached(new URL('./${scriptName}', import.meta.url), 'hostline/dist/bundle/${scriptName}');`,
      `const { ${[...exported].filter((name) => !imported.has(name)).join(', ')} } =`,
      `  __script.value(${given}, (specifier) => import(specifier), import.meta);`,
      textOf(exports),
    ].join('\n'),
  };
}

/** `file` is a chunk in `dist/bundle`. */
export async function precompile(file) {
  const scriptFile = file.replace(/\.js$/, '.script.js');
  const { script, module } = split(readFileSync(file, 'utf8'), basename(scriptFile));
  writeFileSync(scriptFile, script);
  writeFileSync(file, module);
  (await import(pathToFileURL(file))).__script.saveCache();
}
