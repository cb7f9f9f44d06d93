/** Requests arrive unevenly on a busy machine, so a window is this much shorter than the platform's. */
const SLACK_MS = 400;

/** Takes `[max, windowMs, keyOf]` rules, and gives a function that says whether a send is within them all. */
export function sendRates(...rules) {
  const times = new Map();
  return (chat) =>
    rules.every(([max, windowMs, keyOf], index) => {
      if (keyOf(chat) === undefined) return true;
      const key = `${index} ${keyOf(chat)}`;
      const recent = (times.get(key) ?? []).filter((time) => time > Date.now() - windowMs + SLACK_MS);
      times.set(key, recent);
      return recent.push(Date.now()) <= max;
    });
}

export const perChat = (chat) => chat;
export const perGroup = (chat) => (String(chat).startsWith('-') ? chat : undefined);
export const perAccount = () => 'account';
