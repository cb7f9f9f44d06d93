const { base, notSent } = document.body.dataset;
const [main, form, input] = ['main', 'form', 'textarea'].map((name) => document.querySelector(name));
const [log, typing, offline] = ['log', 'typing', 'offline'].map((id) => document.getElementById(id));

/** The server sends a heartbeat every 15 s. */
const SILENCE_MS = 40_000;
const TYPING_MS = 6000;

const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(20)), (byte) => byte.toString(16).padStart(2, '0')).join('');
const headers = { authorization: `Bearer ${visitorSecret()}`, 'content-type': 'application/json' };
const botBubbles = new Map();
/** What the person wrote and the server has not yet stored, by message id. */
const unsent = new Map();
let sending = Promise.resolve();
let typingTimer;

function visitorSecret() {
  const key = `hostline:${base}`;
  try {
    if (!localStorage.getItem(key)) localStorage.setItem(key, randomId());
    return localStorage.getItem(key);
  } catch {
    // With storage blocked, the chat lasts as long as the page.
    return randomId();
  }
}

function element(tag, className, text = '') {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** Follows new content, unless the person has scrolled up to read. */
function keepingBottom(change, force = false) {
  const atBottom = main.scrollHeight - main.scrollTop - main.clientHeight < 80;
  change();
  if (atBottom || force) main.scrollTop = main.scrollHeight;
}

function showTyping(shown) {
  clearTimeout(typingTimer);
  typing.hidden = !shown;
  if (shown) typingTimer = setTimeout(() => showTyping(false), TYPING_MS);
}

function showMessage({ from, key, text, plain, buttons, draft }) {
  if (from === 'person') {
    log.append(element('div', 'message person', text));
    return;
  }
  const bubble = botBubbles.get(key) ?? log.appendChild(element('div', 'message bot'));
  botBubbles.set(key, bubble);
  bubble.ariaBusy = String(Boolean(draft));
  // The server's renderer escapes all text, and the page's policy allows no inline script.
  bubble[plain ? 'textContent' : 'innerHTML'] = text;
  if (buttons.length === 0) return;
  const choices = bubble.appendChild(element('div', 'choices'));
  for (const { label, data } of buttons) {
    choices.appendChild(element('button', 'choice', label)).onclick = () => say(label, { button: data });
  }
}

function handle(event) {
  showTyping(event.type === 'typing');
  if (event.type === 'message') showMessage(event.message);
  if (event.type !== 'history') return;
  offline.hidden = true;
  log.replaceChildren();
  botBubbles.clear();
  for (const message of event.messages) showMessage(message);
  for (const [id, bubble] of unsent) if (!event.messages.some(({ key }) => key.endsWith(id))) log.append(bubble);
  if (event.messages.length === 0) post({ id: randomId(), opened: true });
}

async function post(message) {
  const options = { method: 'POST', headers, body: JSON.stringify(message), signal: AbortSignal.timeout(15_000) };
  return (await fetch(`${base}/messages`, options).catch(() => undefined))?.ok;
}

function say(text, content = { text }) {
  const id = randomId();
  const bubble = element('div', 'message person', text);
  unsent.set(id, bubble);
  keepingBottom(() => log.append(bubble), true);
  // One at a time, to keep their order. A retry has the same id, so it is never answered twice.
  const submit = () => {
    sending = sending.then(async () => {
      if (await post({ id, ...content })) return unsent.delete(id);
      const retry = bubble.appendChild(element('button', 'retry', notSent));
      retry.onclick = () => {
        retry.remove();
        submit();
      };
    });
  };
  submit();
}

/** EventSource cannot send a header, and a secret in the URL would end up in proxy logs. */
async function listen(stream) {
  let silence = setTimeout(() => stream.abort(), SILENCE_MS);
  const response = await fetch(`${base}/events`, { headers, signal: stream.signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    clearTimeout(silence);
    silence = setTimeout(() => stream.abort(), SILENCE_MS);
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop();
    for (const line of lines) if (line.startsWith('data: ')) keepingBottom(() => handle(JSON.parse(line.slice(6))));
  }
}

form.onsubmit = (event) => {
  event.preventDefault();
  if (input.value.trim() !== '') say(input.value);
  input.value = '';
  input.focus();
};
input.onkeydown = (event) => {
  // In a Chinese input method, Enter picks the characters. Safari marks that only by the key code.
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  form.requestSubmit();
};
input.focus();

// A browser allows six connections to a server, so a tab that is out of sight gives its stream up.
let connection;
document.addEventListener('visibilitychange', () => document.hidden && connection?.abort());
for (;;) {
  while (document.hidden)
    await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
  connection = new AbortController();
  await listen(connection).catch(() => undefined);
  if (document.hidden) continue;
  offline.hidden = false;
  await new Promise((resolve) => setTimeout(resolve, 1000 + Math.random() * 1000));
}
