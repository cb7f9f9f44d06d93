import { z } from 'zod';

export const storeSchema = z.strictObject({
  path: z.string().min(1).default('../data').describe('The data folder, relative to the config folder.'),
});
