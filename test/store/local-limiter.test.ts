import { expect, it, onTestFinished, vi } from 'vitest';
import { LocalLimiter } from '../../src/store/local-limiter.js';

const MINUTE = 60_000;

it('forgets the keys whose window has passed, and only those', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const limiter = new LocalLimiter();
  const hourly = [{ key: 'hourly', max: 1, windowMs: 60 * MINUTE }];
  await limiter.take(hourly);
  for (const key of ['ana', 'bo']) await limiter.take([{ key, max: 1, windowMs: MINUTE }]);

  vi.advanceTimersByTime(2 * MINUTE);

  expect(await limiter.take(hourly)).toBe(58 * MINUTE);
  expect([...limiter.uses.keys()]).toEqual(['hourly']);
});
