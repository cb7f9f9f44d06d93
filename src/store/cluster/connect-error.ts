import { unescape as decodeLeniently } from 'node:querystring';
import { describeError, OperatorError } from '../../core/errors.js';
import { CONCEALED } from '../../core/values.js';

const SERVERS = { mongo: 'MongoDB', redis: 'Redis' };

/** Names the setting and its hosts. Unlike the log's redactor, it hides a password of any length. */
export function connectError(key: keyof typeof SERVERS, url: string, error: unknown): OperatorError {
  const [, password = '', hosts] = /\/\/(?:[^:@/]*:?([^@/]*)@)?([^/?]*)/.exec(url) ?? [];
  let cause = describeError(error).replaceAll(url, 'the URL');
  for (const form of [password, decodeLeniently(password)].filter(Boolean)) {
    // A short one is hidden only where it stands alone, or it would garble every word.
    const alone = (at: number): boolean => !/\w/.test((cause[at - 1] ?? '') + (cause[at + form.length] ?? ''));
    cause = cause.replaceAll(form, (found, at) => (form.length > 5 || alone(at) ? CONCEALED : found));
  }
  const fix = /auth|WRONGPASS|NOPERM|password/i.test(cause)
    ? `Check the user and password${key === 'mongo' ? ', and add ?authSource=admin if the user was made there' : ''}`
    : `Check the URL, and that ${SERVERS[key]} is running`;
  return new OperatorError(
    `Cannot use ${SERVERS[key]} at ${hosts} (\`store.${key}\`): ${cause.replace(/\.$/, '')}. ${fix}.`,
  );
}
