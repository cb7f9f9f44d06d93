import { isConcealable } from '../config/secrets.js';
import { hideLinkCodes } from '../core/link-code.js';
import { CONCEALED, escapeRegExp } from '../core/values.js';

/** Only the hash of a generated token is kept, so it is recognised by its shape. */
export const GENERATED_SECRET_PREFIX = 'hostline_';
const GENERATED_SECRET = `${GENERATED_SECRET_PREFIX}[0-9a-f]{48}`;

export type Redact = (text: string) => string;

/** Removes known secrets from text. Old ones stay known, since work begun before a reload may still hold them. */
export class Redactor {
  private readonly configured = new Set<string>();
  private readonly renewed = new Map<string, string[]>();
  private pattern = new RegExp(GENERATED_SECRET, 'g');

  add(secrets: string[]): void {
    for (const secret of secrets) this.configured.add(secret);
    this.compile();
  }

  /** For a token that is replaced every few hours. Only its last two values are kept, so the pattern stays short. */
  replace(name: string, secret: string): void {
    const [latest = secret] = this.renewed.get(name) ?? [];
    if (this.renewed.has(name) && latest === secret) return;
    this.renewed.set(name, [secret, latest]);
    this.compile();
  }

  private compile(): void {
    const secrets = [...this.configured, ...[...this.renewed.values()].flat()];
    const forms = new Set(secrets.filter(isConcealable).flatMap(writtenForms));
    const longestFirst = [...forms].sort((a, b) => b.length - a.length);
    this.pattern = new RegExp([GENERATED_SECRET, ...longestFirst.map(escapeRegExp)].join('|'), 'g');
  }

  readonly redact: Redact = (text) => hideLinkCodes(text.replace(this.pattern, CONCEALED));
}

function writtenForms(secret: string): string[] {
  const inJson = JSON.stringify(secret).slice(1, -1);
  const inForm = new URLSearchParams({ _: secret }).toString().slice(2);
  return [secret, inJson, inJson.replaceAll('/', '\\/'), encodeURIComponent(secret.toWellFormed()), inForm];
}
