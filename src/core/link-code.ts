import { CONCEALED } from './values.js';

/** It marks a code wherever it turns up, so that every replica can hide one that it never saw issued. */
export const LINK_CODE_PREFIX = 'HLINK-';
export const LINK_CODE_LENGTH = 12;
export const LINK_CODES = new RegExp(`${LINK_CODE_PREFIX}[A-Z\\d]{${LINK_CODE_LENGTH}}`, 'gi');

export function hideLinkCodes(text: string): string {
  return text.replace(LINK_CODES, CONCEALED);
}
