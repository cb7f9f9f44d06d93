import { loadConfig } from '../config/load.js';
import { suggest } from '../config/problem.js';
import { OperatorError } from '../core/errors.js';
import type { Base } from '../knowledge/base.js';
import { unknownColumn } from '../knowledge/columns.js';
import { MAX_TOP_K } from '../knowledge/schema.js';
import type { Hit } from '../knowledge/search.js';
import { openKnowledge } from '../open-knowledge.js';
import { configFormat } from '../schema.js';
import { copyStoredKnowledge, indexHere } from './knowledge-copy.js';
import { type CommonOptions, print, printable, sourceOf, warn, wholeNumber } from './options.js';

interface SearchOptions extends CommonOptions {
  topK?: string;
  where?: string[];
}

export async function search(options: SearchOptions, name: string, ...words: string[]): Promise<number> {
  const topK = wholeNumber('--top-k', options.topK, MAX_TOP_K);
  const request = { query: words.join(' '), topK, where: cellsOf(options.where ?? []) };
  const { knowledge, close } = await openKnowledge(load(options, name), (store) =>
    copyStoredKnowledge(options, [name], store),
  );
  try {
    await indexHere(knowledge);
    const base = knowledge.bases.get(name) as Base;
    const fault = unknownColumn(base, request.where);
    if (fault) throw new OperatorError(`--where: ${fault}`, 2);
    const found = await base.retrieve({
      ...request,
      weak: request.topK !== undefined,
      signal: new AbortController().signal,
    });
    for (const error of [found.embeddingError, found.rerankError]) if (error) warn(`A model was left out: ${error}`);
    print(
      options.json
        ? JSON.stringify(found)
        : printable(found.hits.map(describeHit).join('\n\n')) || 'Nothing was found.',
    );
    return 0;
  } finally {
    await close();
  }
}

/** Reads only this base and the models that it uses, so that no other secret has to be set. */
function load(options: CommonOptions, name: string) {
  const read = (without: string[][]) => loadConfig(configFormat, sourceOf(options), { without });
  const { knowledge = {}, models = {} } = read(configFormat.headings.map((heading) => [heading])).written;
  const base = Object.hasOwn(knowledge, name) ? knowledge[name] : undefined;
  if (!base) {
    const names = Object.keys(knowledge);
    throw new OperatorError(
      `"${name}" is not in \`knowledge\`. ${names.length > 0 ? suggest(name, names) : 'Add it there'}`,
      2,
    );
  }
  const used = [base.embedding, base.rerank, Object.keys(models).find((model) => models[model]?.vision)];
  const kept = used.flatMap((model = '') => [model, ...(models[model]?.fallback ?? [])]);
  return read([
    ...configFormat.headings
      .filter((heading) => !['knowledge', 'models'].includes(heading))
      .map((heading) => [heading]),
    ...Object.keys(knowledge).flatMap((other) => (other === name ? [] : [['knowledge', other]])),
    ...Object.keys(models).flatMap((model) => (kept.includes(model) ? [] : [['models', model]])),
  ]);
}

function cellsOf(cells: string[]): Record<string, string> {
  return Object.fromEntries(
    cells.map((cell) => {
      const [, column, value = ''] = /^([^=]+)=(.*)$/s.exec(cell) ?? [];
      if (!column) throw new OperatorError('--where takes a column and a value, such as "region=EU".', 2);
      return [column, value];
    }),
  );
}

function describeHit({ score, source, place, text, verbatim, weak }: Hit): string {
  const note = verbatim ? ', given verbatim' : weak ? ', below minScore' : '';
  const heading = `${score.toFixed(2)}  ${source}${place ? ` (${place})` : ''}${note}`;
  return `${heading}\n${text}`.replace(/\n(?=.)/g, '\n      ');
}
