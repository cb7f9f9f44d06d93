import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeError, OperatorError } from '../core/errors.js';
import { type CommonOptions, print } from './options.js';

const EXAMPLE = new URL('../../config/', import.meta.url);
const FILES = ['hostline.yaml', 'hostline.schema.json', '.env.example'];

export async function init({ config: folder, json }: CommonOptions): Promise<number> {
  const files = FILES.map((name) => join(folder, name));
  const existing = files.find((file) => existsSync(file));
  if (existing)
    throw new OperatorError(`${existing} already exists, so nothing was written. Name another folder with --config.`);
  try {
    mkdirSync(folder, { recursive: true });
    for (const name of FILES) copyFileSync(new URL(name, EXAMPLE), join(folder, name));
    const ignore = join(folder, '.gitignore');
    if (!existsSync(ignore)) {
      writeFileSync(ignore, '.env\n');
      files.push(ignore);
    }
  } catch (error) {
    throw new OperatorError(`Cannot write to ${folder}: ${describeError(error)}. Name another folder with --config.`);
  }
  const flag = folder === './config' ? '' : ` --config ${folder}`;
  print(
    json
      ? JSON.stringify({ ok: true, files })
      : `Wrote ${files.join(', ')}.\nNext: hostline chat${flag}, or hostline start${flag}`,
  );
  return 0;
}
