import { z } from 'zod';
import { duration, secret } from '../config/fields.js';
import { localeSchema } from '../text/messages.js';

function isTimeZone(zone: string): boolean {
  try {
    // Abbreviations are ambiguous: CST would be Chicago, not China.
    return /\/|^(UTC|GMT)$/.test(zone) && Boolean(new Intl.DateTimeFormat('en', { timeZone: zone }));
  } catch {
    return false;
  }
}

export const serverSchema = z.strictObject({
  host: z.string().min(1).max(255).default('127.0.0.1').describe('0.0.0.0 listens on every interface.'),
  port: z.int().min(0).max(65535).default(3000).describe('0 takes any free port.'),
  adminToken: secret.optional().describe('For the admin API. Left out, one is made on first start and shown once.'),
  timezone: z.string().refine(isTimeZone, 'is not a time zone. Use an IANA name, such as Asia/Shanghai').default('UTC'),
  locale: localeSchema.default('en').describe("The language of the server's own messages."),
  logLevel: z.enum(['debug', 'info', 'warn', 'error']).default('info'),
  drainTimeout: duration('25s', '0s', '1h').describe('How long shutdown waits for running turns.'),
});
