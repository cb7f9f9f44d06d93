import { serve } from '../support/http.js';

const SEARCH_KEY = 'search-key-for-tests';

const within = (value, ...allowed) => value === undefined || allowed.includes(value);
const between = (value, most) => Number(value) >= 1 && Number(value) <= most;
const bearer = ({ authorization }) => authorization === `Bearer ${SEARCH_KEY}`;
const withContent = (pages) => pages.map(({ snippet, ...page }) => ({ ...page, content: snippet }));
const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll("'", '&#x27;');

/** Each provider's route, and its answer to a request's fields and headers. */
const PROVIDERS = {
  searxng: [
    'GET /search',
    ({ q, format, time_range }, _, { pages, formats, silent }) => {
      if (!formats.includes(format ?? 'html')) return [403, '<h1>Forbidden</h1>', { 'content-type': 'text/html' }];
      if (!q || !within(time_range, 'day', 'week', 'month', 'year')) return [400, { error: 'Invalid value' }];
      // It has no way to ask for fewer.
      return [200, { query: q, results: withContent(pages), unresponsive_engines: silent }];
    },
  ],
  brave: [
    'GET /res/v1/web/search',
    ({ q, count, freshness, text_decorations }, headers, { pages }) => {
      const valid = q?.length <= 400 && q.split(/\s+/).length <= 50 && between(count, 20);
      if (headers['x-subscription-token'] !== SEARCH_KEY)
        return [422, { error: { code: 'SUBSCRIPTION_TOKEN_INVALID' } }];
      if (!valid || !within(freshness, 'pd', 'pw', 'pm', 'py')) return [422, { error: { code: 'VALIDATION' } }];
      const marked = (text) => (text_decorations === 'false' ? escaped(text) : `<strong>${escaped(text)}</strong>`);
      const results = pages.map(({ title, url, snippet }) => ({ title, url, description: marked(snippet) }));
      return [200, { type: 'search', ...(pages.length > 0 && { web: { results: results.slice(0, count) } }) }];
    },
  ],
  tavily: [
    'POST /search',
    ({ query, max_results, time_range }, headers, { pages }) => {
      if (!bearer(headers)) return [401, { detail: { error: 'Unauthorized: missing or invalid API key.' } }];
      if (!query || !between(max_results, 20) || !within(time_range, 'day', 'week', 'month', 'year')) return [400, {}];
      return [200, { query, results: withContent(pages).slice(0, max_results) }];
    },
  ],
  bocha: [
    'POST /v1/web-search',
    ({ query, count, freshness, summary }, headers, { pages }) => {
      if (!bearer(headers)) return [401, { code: '401', message: 'Invalid API KEY' }];
      if (!query || !between(count, 50) || !within(freshness, 'noLimit', 'oneDay', 'oneWeek', 'oneMonth', 'oneYear'))
        return [400, { code: '400', message: 'Missing parameter query' }];
      const value = pages.slice(0, count).map(({ title, url, snippet }) => {
        return { id: null, name: title, url, snippet: `${snippet.slice(0, 5)}...`, summary: summary ? snippet : null };
      });
      return [200, { code: 200, msg: null, data: { _type: 'SearchResponse', webPages: { value }, videos: null } }];
    },
  ],
};

export async function searchStandIn(provider, pages) {
  const [route, answer] = PROVIDERS[provider];
  const engine = { pages, formats: ['html', 'json'], silent: [], searches: [] };
  const { url } = await serve(({ method, url, headers, body }) => {
    const { pathname, searchParams } = new URL(url, 'http://localhost');
    if (`${method} ${pathname}` !== route) return [404, 'Not Found'];
    engine.searches.push(body ?? Object.fromEntries(searchParams));
    return engine.fault ?? answer(engine.searches.at(-1), headers, engine);
  });
  const key = provider === 'searxng' ? {} : { apiKey: SEARCH_KEY };
  return Object.assign(engine, { config: { type: 'search', provider, baseUrl: url, ...key } });
}
