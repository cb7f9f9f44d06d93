import { isRecord } from '../core/values.js';

const SECRET_KEY =
  /(secret|token|password|passwd|authorization|cookie|credentials?|(api|encrypt|aes|access|private)[-_]?key)$/i;
const SECRET_VARIABLE = /SECRET|TOKEN(?!S)|PASS(WORD|WD)?$|KEY$|CREDENTIAL/i;

/** The values that must never be shown: those under a key, or from a variable, whose name marks a secret. */
export function findSecrets(config: unknown, variables: Map<string, string>): string[] {
  const secrets = [...variables].filter(([name]) => SECRET_VARIABLE.test(name)).map(([, value]) => value);
  const visit = (value: unknown, key: string): void => {
    if (typeof value === 'string') {
      if (SECRET_KEY.test(key) && !value.includes('{{')) secrets.push(value.replace(/^(Bearer|Basic|Token) +/i, ''));
      secrets.push(/^\w+:\/\/[^/:@]*:([^/@]+)@/.exec(value)?.[1] ?? '');
    } else if (Array.isArray(value)) {
      for (const item of value) visit(item, key);
    } else if (isRecord(value)) {
      for (const [name, child] of Object.entries(value)) visit(child, name);
      if (value.type === 'basic') secrets.push(Buffer.from(`${value.username}:${value.password}`).toString('base64'));
    }
  };
  visit(config, '');
  return secrets.map((secret) => secret.trim()).filter(Boolean);
}
