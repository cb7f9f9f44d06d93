import { checkConfig } from '../config/load.js';
import { configFormat } from '../schema.js';
import { type CommonOptions, print, sourceOf } from './options.js';

export async function check(options: CommonOptions): Promise<number> {
  const unset = checkConfig(configFormat, sourceOf(options));
  const note = unset.length > 0 ? `\nNot set here, so not checked, but needed to start: ${unset.join(', ')}.` : '';
  print(
    options.json
      ? JSON.stringify({ ok: true, problems: [], unset })
      : `The config in ${options.config} is valid.${note}`,
  );
  return 0;
}
