import type { Interface } from 'node:readline';
import { SECOND } from '../../core/time.js';
import { inputLines } from '../input-lines.js';

/** Whoever can answer a run's questions. It is asked again and again while one is open, and never blocks. */
export interface Answerer {
  /** Undefined while there is nothing yet. */
  next(question: string): { text: string } | { nobody: string } | undefined;
}

/** A program that starts this one often leaves the pipe open, and means to write nothing. */
const PIPE_WAIT_MS = 5 * SECOND;
const MAX_LINES_AHEAD = 100;

/** Standard input, a line for each answer. It is left alone until there is a question. */
export class TypedAnswers implements Answerer {
  private reader: Interface | undefined;
  private readonly lines: string[] = [];
  private ended = false;
  private asked: { question: string; at: number } | undefined;

  constructor(private readonly withinMs: number | undefined) {}

  next(question: string): ReturnType<Answerer['next']> {
    const { isTTY } = process.stdin;
    this.reader ??= this.open();
    const text = this.lines.shift();
    if (text !== undefined) {
      this.asked = undefined;
      return { text };
    }
    if (this.ended) return { nobody: 'standard input has ended' };
    this.reader.resume();
    if (this.asked?.question !== question) {
      this.asked = { question, at: Date.now() };
      if (isTTY) process.stderr.write('> ');
    }
    const limit = this.withinMs ?? (isTTY ? Number.POSITIVE_INFINITY : PIPE_WAIT_MS);
    if (Date.now() - this.asked.at < limit) return undefined;
    return { nobody: `standard input gave none within ${limit / SECOND} s (see --answer-within)` };
  }

  close(): void {
    this.reader?.close();
  }

  /** The terminal keeps its own line editing, so Ctrl-C stays a signal. */
  private open(): Interface {
    const reader = inputLines();
    const end = (): void => {
      this.ended = true;
    };
    return reader
      .on('line', (line) => {
        if (line.trim() !== '') this.lines.push(line);
        if (this.lines.length > MAX_LINES_AHEAD && !this.ended) reader.pause();
      })
      .on('close', end)
      .on('error', end);
  }
}
