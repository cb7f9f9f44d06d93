import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { feishuStandIn } from '../stand-ins/feishu.js';
import { withFeishuMembers, withSlackMembers } from '../stand-ins/members.js';
import { slackStandIn } from '../stand-ins/slack.js';
import { serve } from '../support/http.js';
import { THREADED } from '../support/threads.js';
import { alert, counted, notification, range } from '../triggers/payloads.js';
import { chatOn, fromTemplate, movableClock, threadOn } from './rig.js';

const MINUTE = 60_000;
const ALERTS_SECRET = 'alerts-secret-for-tests';
/** In a department below the SREs', in the payments on-call group, and in sales. */
const [ANA, BO, SALES] = ['ou_ana', 'ou_bo', 'ou_sales'];
/** On Slack: in the SREs' user group, and not. */
const [CY, DEV] = ['1', '2'];

/** Uses the tools that it is offered, and answers from what it is shown. */
function onCallModel({ said, tools, results, body }) {
  if (results.length > 0) return `Here is what came back: ${results.join(' ').replace(/[^\w .]+/g, ' ')}`;
  const call = (name, args = {}) => (tools.includes(name) ? { calls: [[name, args]] } : 'That needs the sre role.');
  const silence = /silence (\w+) for (\d+) minutes/i.exec(said);
  if (silence) return call('silence', { alertname: silence[1], minutes: Number(silence[2]) });
  const rollback = /roll back (\w+)/i.exec(said);
  if (rollback) return call('rollback', { service: rollback[1] });
  if (/daily report/.test(said)) return { calls: [call('alerts'), call('deployments')].flatMap(({ calls }) => calls) };
  if (/firing right now/.test(said)) return call('alerts');
  if (/deployed/.test(said)) return call('deployments');
  if (!/where is this/.test(said)) return 'How can I help?';
  const shown = JSON.stringify(body.messages);
  return `It is in the cluster ${/cluster\W+(\w+)/.exec(shown)?.[1]}, in ${/the (\w+) environment/.exec(shown)[1]}.`;
}

async function platformTeam() {
  const lark = await withFeishuMembers(await feishuStandIn(), {
    parents: { od_storage: 'od_sre' },
    users: {
      [ANA]: { department_ids: ['od_storage'] },
      [BO]: { department_ids: ['od_pay'] },
      [SALES]: { department_ids: ['od_sales'] },
    },
    chats: { oc_pay: [BO] },
  });
  const slack = await withSlackMembers(await slackStandIn(), { usergroups: { S01: [`U${CY}`] }, deactivated: [] });
  slack.scopes.push('usergroups:read');
  const writes = [];
  const systems = await serve(({ method, url, body }) => {
    if (method === 'POST') return writes.push({ url, body }) && [200, { done: true }];
    return [200, url.startsWith('/api/v2/alerts') ? [alert(1)] : [{ service: 'checkout', version: 'v7' }]];
  });
  const job = await fromTemplate('sre', {
    script: onCallModel,
    platforms: [lark, slack],
    profile: 'production',
    variables: {
      LISTEN_HOST: '127.0.0.1',
      ADMIN_PORT: 0,
      FEISHU_APP_ID: lark.config.appId,
      FEISHU_APP_SECRET: lark.config.appSecret,
      FEISHU_API_BASE: lark.config.apiBase,
      SLACK_BOT_TOKEN: slack.config.token,
      SLACK_APP_TOKEN: slack.config.appToken,
      SLACK_API_BASE: slack.config.apiBase,
      ALERTS_SECRET,
      ALERTMANAGER_URL: systems.url,
      DEPLOY_URL: systems.url,
      ONCALL_PAY_CHAT: 'oc_pay',
      ONCALL_INFRA_CHAT: 'C500',
      SRE_LEADS_CHAT: 'oc_leads',
      SRE_DEPARTMENT: 'od_sre',
      SRE_USERGROUP: 'S01',
    },
  });
  return { job, lark, slack, writes };
}

it('serves a platform team, from the alert to the report', async () => {
  const clock = movableClock();
  clock.skipToWeekly('2024-01-01T08:00+08:00');
  const { job, lark, slack, writes } = await platformTeam();
  const pay = chatOn(lark, 'oc_pay', { group: true });
  const infra = chatOn(slack, '-500', { group: true });
  const leads = chatOn(lark, 'oc_leads', { group: true });
  const fire = async (alerts) => {
    const response = await fetch(`${job.server.url}/hooks/alerts`, {
      method: 'POST',
      headers: { authorization: `Bearer ${ALERTS_SECRET}` },
      body: JSON.stringify(notification(alerts)),
    });
    expect(await response.json()).toEqual({ accepted: alerts.length, dropped: 0 });
    clock.skip(10_000);
  };
  await job.start();

  // An alert lands in its team's group, and one with no known team in the fallback.
  await fire([alert('a', { team: 'pay', cluster: 'east7' }), alert('b', { alertname: 'DiskFull', cluster: 'west3' })]);
  await pay.sees(/Firing: 1.*HighLatency/s);
  await infra.sees(/Firing: 1.*DiskFull/s);
  await job.quiet();
  const underPay = threadOn(lark, THREADED.Feishu, 'oc_pay', pay.messages()[0]);
  const underInfra = threadOn(slack, THREADED.Slack, '-500', infra.messages()[0]);

  // 200 at once make a few messages, and none is lost.
  await fire(range(200, (n) => alert(n, { team: 'pay', alertname: `Storm${n % 20}` })));
  await expect.poll(() => counted(pay.texts())).toBe(201);
  expect(pay.texts().length).toBeLessThanOrEqual(5);
  expect(job.model.requests).toEqual([]);

  // Anyone can ask in the thread, with no mention. The cluster is only in the payload.
  expect(pay.texts()[0] + infra.texts()[0]).not.toMatch(/east7|west3/);
  await underInfra.asks(DEV, 'where is this?', /cluster west3, in production/);
  await underPay.asks(BO, 'where is this?', /cluster east7/);

  // Silencing needs the role, through the model and through the command.
  await underInfra.asks(DEV, 'silence DiskFull for 30 minutes', /needs the sre role/);
  await chatOn(lark, 'oc_sales').asks(SALES, '/silence DiskFull 30', /not run.*sre/s);
  expect(writes).toEqual([]);
  // Nobody is listed: the role comes from a user group, a chat and a department.
  await underInfra.asks(CY, 'silence DiskFull for 30 minutes', /done/);
  await underPay.asks(BO, 'silence HighLatency for 45 minutes', /done/);
  await chatOn(lark, 'oc_ana').asks(ANA, '/silence Storm1 5 known issue', /Storm1 is silenced for 5 min/);
  await chatOn(lark, 'oc_ana').asks(ANA, '/silence Storm2', /^Storm2 is silenced for 60 min\.$/);
  const silences = writes.splice(0).map(({ url, body: { matchers, startsAt, endsAt, createdBy } }) => {
    const minutes = Math.round((Date.parse(endsAt) - Date.parse(startsAt)) / MINUTE);
    return [url, matchers[0].value, minutes, createdBy].join(' ');
  });
  expect(silences).toEqual([
    '/api/v2/silences DiskFull 30 slack:U1',
    '/api/v2/silences HighLatency 45 lark:ou_bo',
    '/api/v2/silences Storm1 5 lark:ou_ana',
    '/api/v2/silences Storm2 60 lark:ou_ana',
  ]);

  // A rollback needs a second SRE.
  await underPay.asks(BO, 'roll back checkout', /needs approval/);
  await leads.sees(/rollback needs approval.*checkout/s);
  await leads.presses(BO, 'Approve');
  await leads.sees(/cannot approve your own/);
  await leads.presses(SALES, 'Approve');
  await leads.sees(/Only someone with the role sre/);
  expect(writes).toEqual([]);
  await leads.presses(ANA, 'Approve');
  await expect.poll(() => underPay.texts().filter((text) => /done/.test(text))).toHaveLength(2);
  expect(writes.splice(0)).toMatchObject([{ url: '/services/checkout/rollback' }]);

  // The report comes at 09:00 in Shanghai. A schedule's timer does not follow a clock that jumps, hence the restart.
  await job.quiet();
  await job.stop();
  expect(leads.texts().join()).not.toMatch(/v7/);
  clock.skipToWeekly('2024-01-01T08:59:58+08:00');
  await job.start();
  await leads.sees(/HighLatency.*v7/s);
  const { at } = lark.calls.findLast(({ body }) => body?.receive_id === 'oc_leads');
  expect(new Date(at).toLocaleTimeString('en-GB', { timeZone: 'Asia/Shanghai' })).toMatch(/^09:00/);
  expect(job.model.requests.at(-1).tools).toEqual(['alerts', 'deployments']);
  await job.quiet();
  await job.stop();

  // Staging comes from the same folder, with its own data, and leaves the leads and the teams alone.
  const before = [pay.texts(), leads.texts()];
  await job.start('staging');
  await fire([alert('c', { team: 'pay', alertname: 'Staged', cluster: 'lab1' })]);
  await infra.sees(/Staged/);
  await job.quiet();
  const underStaged = threadOn(slack, THREADED.Slack, '-500', infra.messages().at(-1));
  await underStaged.asks(CY, 'where is this?', /cluster lab1, in staging/);
  await underStaged.asks(CY, 'roll back checkout', /rollback needs approval.*checkout/s);
  expect([pay.texts(), leads.texts()]).toEqual(before);
  expect(writes).toEqual([]);
  expect(['data', 'data-staging'].map((name) => existsSync(join(job.folder, '..', name)))).toEqual([true, true]);
});

it('has evals that pass, and that fail for a careless model or a lost role', async () => {
  const { job, writes } = await platformTeam();
  expect(await job.evaluate()).toEqual({ code: 0, failed: {} });
  expect(await job.evaluate({ skills: { silence: { roles: ['everyone'] } } })).toEqual({
    code: 1,
    failed: { 'others-cannot-silence': expect.stringMatching(/^fail/) },
  });
  job.model.script = () => 'All is well.';
  expect(Object.keys((await job.evaluate()).failed)).toHaveLength(5);
  expect(writes).toEqual([]);
});

it('passes doctor', async () => {
  const { job } = await platformTeam();
  expect(await job.ailments()).toEqual([]);
});
