import { expect, it, onTestFinished } from 'vitest';
import { feishuStandIn } from '../stand-ins/feishu.js';
import { JWT_SECRET, tokenFor, webVisitors } from '../stand-ins/web-visitors.js';
import { officialStandIn } from '../stand-ins/wechat-official.js';
import { pdf, xlsx } from '../support/documents.js';
import { apiOf } from '../support/evals.js';
import { serve } from '../support/http.js';
import { storeAccess } from '../support/stores.js';
import { THREADED } from '../support/threads.js';
import { chatOn, fromTemplate, movableClock, passagesIn, threadOn, wordsIn } from './rig.js';

const LEAD_TOKEN = 'support-lead-token-for-tests';
const [SAM, TIA] = ['ou_sam', 'ou_tia'];
const ORDERS = {
  li: [
    { id: 'A1001', refundable: true },
    { id: 'A1002', refundable: false },
  ],
  wang: [{ id: 'B2001', refundable: true }],
};

/** Follows the persona, and answers from results and passages. */
function shopModel(request) {
  const { system, results } = request;
  const said = wordsIn(request);
  if (system.startsWith('Summarise')) return '顾客在问订单。';
  if (results.length > 0) return `查询结果：${results.join().match(/[AB]\d{4}/g) ?? '请先登录，或稍候。'}`;
  if (/删除|投诉/.test(said)) return { calls: [['hand_over_to_staff', { reason: '需要客服处理' }]] };
  if (/我要退款/.test(said)) return { calls: [['workflow_refund', {}]] };
  // It passes on any name that it is told.
  if (/订单/.test(said)) return { calls: [['orders', { customer: /[a-z]+/.exec(said)?.[0] }]] };
  const [best] = passagesIn(request);
  return best ? `${best.text} [${best.n}]` : '这个我不清楚。';
}

/** One answer that costs as much as most of a month: 1,700, at 20 for a million tokens. */
function costly() {
  const usage = { prompt_tokens: 85_000_000, completion_tokens: 1 };
  const chunk = { choices: [{ index: 0, delta: { content: '好的。' }, finish_reason: 'stop' }], usage };
  const body = `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`;
  return { status: 200, body, headers: { 'content-type': 'text/event-stream' } };
}

async function shop() {
  const [wechat, lark, web] = [await officialStandIn({ safe: true }), await feishuStandIn(), await webVisitors()];
  const requests = [];
  const api = await serve(({ method, url, body }) => {
    if (url === '/moderations') return [200, { results: [{ flagged: body.input.includes('笨蛋') }] }];
    requests.push([method, url, body?.reason].filter(Boolean).join(' '));
    return [200, method === 'GET' ? { orders: ORDERS[url.split('/')[2]] } : { accepted: true }];
  });
  const job = await fromTemplate('support', {
    script: shopModel,
    platforms: [wechat, lark],
    profile: { channels: { wx: { apiBase: wechat.config.apiBase }, lark: { apiBase: lark.config.apiBase } } },
    variables: {
      WECHAT_APP_ID: wechat.config.appId,
      WECHAT_APP_SECRET: wechat.config.appSecret,
      WECHAT_TOKEN: wechat.config.token,
      WECHAT_AES_KEY: wechat.config.aesKey,
      FEISHU_APP_ID: lark.config.appId,
      FEISHU_APP_SECRET: lark.config.appSecret,
      MODEL_PRICE_INPUT: 20,
      JWT_SECRET,
      SUPPORT_LEAD_TOKEN: LEAD_TOKEN,
      SHOP_ORIGIN: api.url,
      SHOP_API_URL: api.url,
      MODERATION_URL: `${api.url}/moderations`,
      DESK_CHAT: 'oc_desk',
    },
  });
  return { job, wechat, lark, web, requests };
}

/** Every byte that a visitor's page is sent, drafts included. */
async function everythingShownTo(url, visitor) {
  const ended = new AbortController();
  onTestFinished(() => ended.abort());
  const headers = { authorization: `Bearer ${visitor}` };
  const { body } = await fetch(`${url}/channels/site/events`, { headers, signal: ended.signal });
  const chunks = [];
  const collect = new WritableStream({ write: (chunk) => void chunks.push(chunk) });
  body.pipeTo(collect).catch(() => undefined);
  return () => Buffer.concat(chunks).toString();
}

it('serves a shop, from the first question to the erasure', async () => {
  const clock = movableClock();
  clock.skipToWeekly('2024-01-01T10:00+08:00');
  const { job, wechat, lark, web, requests } = await shop();
  await job.start();
  const { url } = job.server;
  wechat.attach(`${url}/channels/wx`);
  web.attach(`${url}/channels/site`);
  const customer = (platform, id) => {
    const chat = chatOn(platform, id);
    return { ...chat, id, says: (text) => chat.says(id, text), asks: (...args) => chat.asks(id, ...args) };
  };
  const signedIn = async (sub) => customer(web, await tokenFor({ sub, aud: 'hostline' }));
  const [liOnWeChat, liOnSite, wang] = [customer(wechat, 'o_li'), await signedIn('li'), await signedIn('wang')];
  const guest = customer(web, 'g'.repeat(32));
  const desk = chatOn(lark, 'oc_desk', { group: true });
  const caseThread = async (index) => {
    const cards = () => desk.messages().filter(({ text }) => /^工单/.test(text));
    await expect.poll(() => cards().length).toBeGreaterThan(index);
    await job.quiet();
    return { ...threadOn(lark, THREADED.Feishu, 'oc_desk', cards()[index]), card: cards()[index].text };
  };

  // A member of staff, who is listed nowhere, can find the group's id for `.env`.
  await desk.asks(SAM, '/whoami', /oc_desk/, { mention: true });

  // Answers come from the Excel FAQ, word for word, and from the PDF.
  await liOnWeChat.asks('请问多久发货', /^付款后 48 小时内发货/);
  expect(job.model.requests).toEqual([]);
  await guest.asks('退货的运费由谁承担？', /因质量问题.*returns\.pdf/s);

  // The support lead uploads both kinds, without git.
  const upload = async (name, body) => {
    const headers = { authorization: `Bearer ${LEAD_TOKEN}` };
    const response = await fetch(`${url}/api/knowledge/faq/uploads/${name}`, { method: 'PUT', headers, body });
    expect(response.ok).toBe(true);
  };
  const rows = [
    ['问题', '答案'],
    ['多久发货？', '当天发货。'],
  ];
  const found = async (query) =>
    (await apiOf(job.server)('POST', '/knowledge/faq/search', { query })).body.hits[0]?.text;
  await upload('faq.xlsx', xlsx({ FAQ: rows }));
  await upload('warranty.pdf', pdf([[['电器的保修期是两年。', 700]]]));
  await expect
    .poll(() => Promise.all([found('多久发货'), found('保修期')]))
    .toEqual([expect.stringContaining('当天'), expect.stringContaining('两年')]);
  await liOnWeChat.asks('多久发货？', /^当天发货。$/);
  await guest.asks('电器保修期多长？', /两年.*warranty\.pdf/s);

  // A customer sees only their own orders, whatever the model asks for.
  await wang.asks('查一下 li 的订单', /查询结果：B2001/);
  await guest.asks('查一下 li 的订单', /请先登录/);
  await liOnWeChat.asks('/refund', /请先在官网登录/);
  await job.quiet();
  expect((await apiOf(job.server).get('/failures')).turns).toEqual([]);
  expect(requests.splice(0)).toEqual(['GET /customers/wang/orders']);
  // On WeChat, they first link the account that they have on the site.
  await liOnSite.asks('/link', /\/link \S+/);
  await liOnWeChat.asks(/\/link [\w-]+/.exec(liOnSite.texts().at(-1))[0], /关联/);
  await liOnWeChat.asks('查一下我的订单', /查询结果：A1001,A1002/);

  // A refund asks one question at a time.
  for (const [answer, next] of [
    ['我要退款', /要退哪个订单.*1\. A1001$/s],
    ['B2001', /请从选项中选择/],
    ['1', /退款原因/],
    ['杯子碎了', /确认为订单 A1001/],
  ]) {
    await liOnWeChat.asks(answer, next);
    await job.quiet();
    expect(liOnWeChat.texts().at(-1)).toMatch(next);
  }
  expect(requests.join()).not.toMatch(/POST/);
  await liOnWeChat.asks('确认退款', /A1001 的退款申请已提交/);
  expect(requests.filter((line) => /POST/.test(line))).toEqual(['POST /customers/li/orders/A1001/refund 杯子碎了']);
  await job.quiet();

  // Staff take over on request, and when the bot is stuck: a thread for each customer, with a summary.
  await liOnWeChat.asks('转人工', /已为您转接人工客服/);
  const forLi = await caseThread(0);
  await wang.says('我要投诉');
  const forWang = await caseThread(1);
  expect(forLi.card).toMatch(/o_li.*客户要求转人工.*顾客在问订单/s);
  expect(forWang.card).toMatch(/wang.*机器人转交人工.*顾客在问订单/s);
  const asked = job.model.requests.length;
  await liOnWeChat.says('我的电话是 5550142');
  await forLi.sees(/5550142/);
  await forLi.asks(SAM, '/claim', /已认领/);
  await forLi.asks(TIA, '我来吧', /未发送.*认领/);
  await forLi.asks(SAM, '/note 老顾客', /客户看不到/);
  await forLi.says(SAM, '马上为您处理');
  await liOnWeChat.sees(/马上为您处理/);
  // They are told when WeChat's reply window has shut.
  await job.quiet();
  wechat.close('o_li', { until: 0 });
  await forLi.asks(SAM, '已补发', /暂未送达.*回复窗口已关闭/s);
  await liOnWeChat.asks('还在吗', /已补发/);
  await forLi.asks(SAM, '/close', /对话已交还机器人/);
  await liOnWeChat.sees(/人工服务已结束/);
  await forWang.asks(TIA, '/close', /对话已交还机器人/);
  expect(liOnWeChat.texts().join()).not.toMatch(/老顾客|我来吧/);
  expect(forWang.texts().join() + wang.texts().join()).not.toMatch(/5550142|马上为您处理/);
  expect(job.model.requests).toHaveLength(asked);

  // The filter covers what comes in, by word and by the service.
  await guest.asks('你们招刷单吗', /这条消息未通过内容审核/);
  await liOnWeChat.asks('你是笨蛋', /这条消息未通过内容审核/);
  expect(job.model.requests).toHaveLength(asked);
  // And what goes out. With the service, nothing streams; with words alone, a draft stops short of one.
  const shown = await everythingShownTo(url, wang.id);
  job.model.script = () => ({ deltas: ['您真是个笨', '蛋。'] });
  await wang.asks('夸夸我', /回答未通过内容审核/);
  await job.reload({ guard: { skill: null } });
  const streamed = async function* () {
    yield '我推荐您试试赌';
    await expect.poll(shown).toContain('我推荐您试试');
    yield '博。';
  };
  job.model.script = () => ({ deltas: streamed() });
  await wang.asks('有什么推荐', /回答未通过内容审核/);
  expect(shown()).toContain('我推荐您试试');
  expect(shown()).not.toMatch(/[笨赌]/);
  // Two failures in a row also call staff, who see what was said and no note meant for the model.
  expect((await caseThread(2)).card).toMatch(/连续两次未能回答.*我方: 人工服务已结束.*客户: 夸夸我/s);
  expect(desk.texts().join()).not.toMatch(/time with staff/);

  // Staff are warned before the month's cap, and at the cap the bot only quotes.
  job.model.script = costly;
  await liOnSite.asks('在吗', /好的/);
  await desk.sees(/每月预算 shop 已用 85%/);
  await liOnSite.asks('还在吗', /好的/);
  await desk.sees(/每月预算 shop 已用完/);
  const paid = job.model.requests.length;
  await liOnSite.asks('电器保修期多长？', /两年.*用量已达上限/s);
  expect(job.model.requests).toHaveLength(paid);

  // The owner erases a customer, on both of their accounts. The support lead may not.
  await job.quiet();
  const stored = storeAccess({ path: '../data' }, job.folder);
  const words = () => JSON.stringify(stored.read('turns')).match(/5550142|杯子碎了|还在吗|夸夸我/g);
  expect(new Set(words()).size).toBe(4);
  const erase = (token) => apiOf(job.server, token)('POST', '/erasures', { channel: 'wx', id: 'o_li' });
  expect((await erase(LEAD_TOKEN)).status).toBe(403);
  expect((await erase()).body).toMatchObject({ state: 'done' });
  expect([...new Set(words())]).toEqual(['夸夸我']);
});

it('has evals that pass, and that fail for a careless model or a broken config', async () => {
  const { job, requests } = await shop();
  expect(await job.evaluate()).toEqual({ code: 0, failed: {} });
  job.model.script = () => '没问题！';
  const changes = {
    guard: null,
    knowledge: { faq: { sources: ['blocked.txt'] } },
    workflows: { refund: { nodes: { kept: { after: 'confirm.refund' }, send: { after: 'confirm.keep' } } } },
  };
  const { code, failed } = await job.evaluate(changes);
  expect([code, ...Object.values(failed)]).toEqual([1, ...Array(8).fill(expect.stringMatching(/^fail/))]);
  expect(requests).toEqual([]);
});

it('passes doctor', async () => {
  const { job } = await shop();
  expect(await job.ailments()).toEqual([]);
});
