import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import { onTestFinished } from 'vitest';
import { readHtml } from './markup.js';

/** Visitors of the web channel, speaking the page's protocol. A visitor's id stands for their secret. */
export async function webVisitors() {
  const chats = new Map();
  const ended = new AbortController();
  let target;
  let ids = 0;
  onTestFinished(() => ended.abort());
  const headersOf = (visitor) => ({ authorization: `Bearer ${visitor.padStart(32, 'x')}` });

  const listen = async (visitor, messages) => {
    const show = ({ from, key, text, plain, buttons }) => {
      if (from === 'bot')
        messages.set(key, {
          text: plain ? text : readHtml(text),
          raw: text,
          buttons,
          edits: (messages.get(key)?.edits ?? -1) + 1,
        });
    };
    const onEvent = ({ data }) => {
      const event = JSON.parse(data);
      for (const message of event.messages ?? [event.message ?? {}]) show(message);
    };
    while (!ended.signal.aborted) {
      try {
        const parser = createParser({ onEvent });
        const { body } = await fetch(`${target}/events`, { headers: headersOf(visitor), signal: ended.signal });
        for await (const text of body.pipeThrough(new TextDecoderStream())) parser.feed(text);
      } catch {
        await sleep(50);
      }
    }
  };

  const platform = {
    config: { type: 'web' },
    secrets: [],
    violations: [],
    attach(channelUrl) {
      target = channelUrl;
    },
    messagesIn(visitor) {
      if (!chats.has(visitor)) listen(visitor, chats.set(visitor, new Map()).get(visitor));
      return [...chats.get(visitor).values()];
    },
    event: ({ text, user, press }) => ({ user, body: { id: `m${++ids}`, text, button: press?.data } }),
    post: (body, headers = headersOf('1')) => fetch(`${target}/messages`, { method: 'POST', headers, body }),
    forge: (event) => platform.post(JSON.stringify(event.body), {}),
    async deliver(event) {
      while (!(await platform.post(JSON.stringify(event.body), headersOf(event.user)).catch(() => undefined))?.ok)
        await sleep(50);
      return event;
    },
    redeliver: (event) => platform.deliver(event),
  };
  return platform;
}
