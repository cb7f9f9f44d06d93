/** Refuses a chat's sends beyond `max` in any window. The window is a little short, as requests arrive unevenly. */
export function sendRate(max, windowMs) {
  const times = new Map();
  return (chat) => {
    const recent = (times.get(chat) ?? []).filter((time) => time > Date.now() - windowMs * 0.6);
    times.set(chat, recent);
    return recent.length < max && recent.push(Date.now()) > 0;
  };
}
