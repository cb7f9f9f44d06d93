import { compileTemplate, isTemplate } from '../../text/template.js';
import { SkillFailure } from '../skill.js';

/** Marks where a value was put. Encoded values cannot contain it. */
const MARK = '\0';

export function hasFixedOrigin(template: string): boolean {
  const origin = /^https?:\/\/[^/?#@\\]+(?=[/?]|$)/i.exec(template)?.[0];
  return origin !== undefined && !isTemplate(origin) && URL.canParse(origin);
}

/** Values are percent-encoded, so they can add no segment or query, and may not be ones that remove a segment. */
export function compileUrl(template: string): (scope: object) => URL {
  const render = compileTemplate(template, (value) => MARK + encodeURIComponent(value.toWellFormed()));
  return (scope) => {
    const marked = render(scope);
    const segments = marked.replace(/[?#].*/s, '').split('/');
    if (segments.some((segment) => segment.includes(MARK) && /^\.{0,2}$/.test(segment.replaceAll(MARK, '')))) {
      throw new SkillFailure('a value in the URL path may not be empty, "." or ".."');
    }
    return new URL(marked.replaceAll(MARK, ''));
  };
}
