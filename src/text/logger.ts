import { destination, pino, stdTimeFunctions } from 'pino';
import type { Logger } from '../core/logger.js';
import type { Redact } from './redactor.js';

export interface LogOutput {
  write(line: string): void;
}

export type RootLogger = Logger & { level: string };

/** JSON lines, on standard error by default, which leaves standard output to results. */
export function createLogger(
  level: string,
  redact: Redact,
  output: LogOutput = destination({ fd: 2, sync: true }),
): RootLogger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: redact },
    },
    output,
  );
}
