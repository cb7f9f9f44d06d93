import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/loopback-only.js'],
    // Limits for a test that hangs, far above what a slow machine needs. No test measures speed.
    testTimeout: 90_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 15 } },
    // Most tests wait on timers and sockets, so even a small machine gains from a few at once.
    maxWorkers: 3,
  },
});
