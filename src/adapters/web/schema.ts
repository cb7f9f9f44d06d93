import { z } from 'zod';

export const webSchema = z.strictObject({
  type: z.literal('web'),
  title: z.string().min(1).max(100).default('Hostline').describe('Shown at the top of the page.'),
});

export type WebConfig = z.infer<typeof webSchema>;
