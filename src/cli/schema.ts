import { editorSchema } from '../config/json-schema.js';
import { configFormat } from '../schema.js';
import { print } from './options.js';

export async function schema(): Promise<number> {
  print(JSON.stringify(editorSchema(configFormat.schema), null, 2));
  return 0;
}
