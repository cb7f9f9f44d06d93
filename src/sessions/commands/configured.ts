import type { ToolSpec } from '../../core/chat.js';
import { describeError } from '../../core/errors.js';
import type { TurnContext } from '../../core/turn-context.js';
import { clip, codeBlock, codeSpan, parseJsonKeepingDigits } from '../../core/values.js';
import { RUN_MARK, type RunMark } from '../../skills/call-record.js';
import { toolName } from '../../skills/catalog.js';
import { withoutFileNotes } from '../../skills/result.js';
import { workflowTool } from '../../skills/skill.js';
import { renderMessage } from '../../text/as-text.js';
import type { Setup } from '../context.js';
import type { Setting } from '../directory.js';
import type { Ending } from '../reply.js';
import type { Turn } from '../turn.js';
import { endingOf } from '../workflows/direct.js';
import { type Command, parseCommand } from './parse.js';
import type { CommandConfig } from './schema.js';
import { readWords } from './words.js';

const JOURNAL_KEY = 'command';

interface Syntax {
  order: string[];
  named: string[];
  usage: string;
}

function syntaxOf(name: string, command: CommandConfig, spec: ToolSpec | undefined): Syntax {
  const { properties = {}, required = [] } = (spec?.parameters ?? {}) as { properties?: object; required?: string[] };
  const named = Object.keys(properties);
  const order = command.args ?? [...required, ...named.filter((key) => !required.includes(key))];
  const words = order.map((key) => (required.includes(key) ? key.toUpperCase() : `[${key.toUpperCase()}]`));
  return { order, named, usage: [`/${name}`, ...words].join(' ') };
}

/** What each argument is when it is left out. */
function defaultsOf(spec: ToolSpec | undefined): Record<string, unknown> {
  const { properties = {} } = (spec?.parameters ?? {}) as { properties?: Record<string, { default?: unknown }> };
  return Object.fromEntries(Object.entries(properties).map(([key, schema]) => [key, schema?.default ?? null]));
}

function targetOf({ skill = '', operation, workflow }: CommandConfig): { tool: string; among: string[] } {
  const owner = workflow === undefined ? skill : workflowTool(workflow);
  return { tool: toolName(owner, operation), among: [owner] };
}

function worksOn({ channels }: CommandConfig, { caller }: Setting): boolean {
  return channels?.includes(caller.channel) ?? true;
}

export function configuredHelp({ config, gate }: Setup, setting: Setting): string[] {
  return Object.entries(config.commands).flatMap(([name, command]) => {
    const { tool, among } = targetOf(command);
    const spec = gate.offer(among, setting).find((offered) => offered.name === tool);
    if (!spec || !worksOn(command, setting)) return [];
    const about = clip(command.description ?? spec.description, 200).replace(/\s+/g, ' ');
    return `${codeSpan(syntaxOf(name, command, spec).usage)}: ${about}`;
  });
}

/**
 * A turn goes on as it began, though a command of that name has since come or gone. The other way has other journal
 * keys, and would run a write a second time.
 */
export function commandOf({ text, journal = [], api }: Turn, config: Setup['config']): Command | undefined {
  // A key's scope knows nothing of commands, so what an API caller sends is only ever a message.
  if (api) return undefined;
  const command = parseCommand(text, config);
  if (journal.length === 0) return command;
  if (!journal.some(({ key }) => key.startsWith(JOURNAL_KEY)))
    return command?.kind === 'configured' ? undefined : command;
  return command?.kind === 'configured'
    ? command
    : { kind: 'configured', name: text.split(/\s/)[0]?.slice(1) ?? '', argument: '' };
}

/** Calls a command's skill or workflow with the person's own words. No model is asked. */
export async function runConfiguredCommand(
  { config, gate }: Setup,
  { name, argument }: { name: string; argument: string },
  setting: Setting,
  context: TurnContext,
): Promise<Ending> {
  const { say, caller, chat } = setting;
  const command = Object.hasOwn(config.commands, name) ? config.commands[name] : undefined;
  const shown = codeSpan(`/${name}`);
  const end = (state: Ending['state'], text: string, error?: string): Ending => ({ state, reply: { text }, error });
  const begun = context.journal.get<RunMark>(JOURNAL_KEY + RUN_MARK)?.workflow;
  if (begun !== undefined) {
    const result = await gate.call({ tool: workflowTool(begun), args: {}, key: JOURNAL_KEY, among: [] }, context);
    return endingOf(result, begun, shown, say);
  }
  if (!command) return end('failed', say('command.gone', { command: shown }), `commands.${name} has left the config`);
  if (!worksOn(command, setting)) return end('ignored', say('command.elsewhere', { command: shown }));
  const { tool, among } = targetOf(command);
  const { order, named, usage } = syntaxOf(name, command, gate.describe(tool));
  const howTo = say('command.usage', { usage: codeSpan(usage) });
  const args = readWords(argument, order, named);
  if (!args && gate.describe(tool)) return end('ignored', howTo);

  const outcome = await gate.call({ tool, args: args ?? {}, key: JOURNAL_KEY, among }, context);
  const { status, text } = outcome;
  if (command.workflow !== undefined && status !== 'refused') return endingOf(outcome, command.workflow, shown, say);
  const values = { command: shown, reason: codeSpan(clip(text, 1000)) };
  if (status === 'unknown') {
    const call = codeSpan(clip(`/${name} ${argument}`, 500).trim());
    return end('failed', say('failed.unknownOutcome', { call }), `the outcome of ${tool} is unknown: ${text}`);
  }
  if (status === 'failed')
    return { ...end('failed', say('command.failed', values), `${tool}: ${text}`), accounted: true };
  if (status === 'refused') {
    const misused = text.startsWith('the arguments');
    const hint = misused ? howTo : setting.unsure && say('roles.unsure');
    return end('ignored', [say('command.refused', values), hint].filter(Boolean).join('\n\n'));
  }
  if (command.reply === undefined) return end('answered', codeBlock(withoutFileNotes(text)));
  try {
    const result = parseJsonKeepingDigits(text) ?? text;
    const scope = { caller, chat, args: { ...defaultsOf(gate.describe(tool)), ...args }, result };
    return end('answered', renderMessage(command.reply, scope) || codeBlock(text));
  } catch (error) {
    // The work is done, so the person must still get its result.
    return { ...end('answered', codeBlock(text), `commands.${name}.reply: ${describeError(error)}`), accounted: true };
  }
}
