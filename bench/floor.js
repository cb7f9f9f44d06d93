// The least that such a bot can do: telegraf, fetch, history in memory, nothing stored and nothing rendered.
import { Telegraf } from 'telegraf';

const [apiRoot, modelUrl] = process.argv.slice(2);
const histories = new Map();
const bot = new Telegraf('1:bench', { telegram: { apiRoot } });

bot.on('text', async (context) => {
  const messages = histories.get(context.chat.id) ?? [{ role: 'system', content: 'You help the platform team.' }];
  histories.set(context.chat.id, messages);
  messages.push({ role: 'user', content: context.message.text });
  const body = JSON.stringify({ model: 'bench', messages });
  const { choices } = await (await fetch(`${modelUrl}/chat/completions`, { method: 'POST', body })).json();
  messages.push(choices[0].message);
  await context.reply(choices[0].message.content);
});
await bot.launch();
