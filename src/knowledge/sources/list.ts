import { fileURLToPath } from 'node:url';
import type { Listed } from '../contents.js';
import { listFiles } from './files.js';
import type { ListContext } from './listing.js';
import type { SourceConfig } from './schema.js';

/** As a path, Hostline's own manual, wherever the package is installed. */
const MANUAL = 'hostline:manual';
const PACKAGE_FOLDER = fileURLToPath(new URL('../../../', import.meta.url));

/** Every document of a source. Rejects rather than give fewer, since a document that is not listed leaves the index. */
export async function* listSource(source: SourceConfig, context: ListContext): AsyncIterable<Listed> {
  if (source.path === MANUAL) {
    // Its screenshots would each need a model to describe them.
    const pages = { ...source, exclude: [...(source.exclude ?? []), 'images'] };
    return yield* listFiles('docs', pages, { ...context, folder: PACKAGE_FOLDER });
  }
  if (source.path !== undefined) return yield* listFiles(source.path, source, context);
  if (source.url !== undefined) return yield (await import('./web.js')).listedPage(source.url, source.url, source);
  if (source.sitemap !== undefined)
    return yield* (await import('./sitemap.js')).listSitemap(source.sitemap, source, context);
  if (source.feishu !== undefined)
    return yield* (await import('./feishu.js')).listFeishu(source.feishu, source, context);
  if (source.notion !== undefined)
    return yield* (await import('./notion.js')).listNotion(source.notion, source, context);
  throw new Error('it names nothing to read');
}
