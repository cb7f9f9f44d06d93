import type { SessionInfo } from '@discordjs/ws';
import { GatewayCloseCodes, GatewayIntentBits } from 'discord.js';
import type { AdapterContext } from '../../core/adapter.js';
import { describeError, SendError } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';
import { CONTENT_FIX, fetchApplication, fetchGateway, mayReadContent } from './application.js';
import type { CallDiscord } from './client.js';
import { Connection, GatewayClosed } from './connection.js';
import { LoginGuard } from './login-guard.js';
import type { DiscordConfig } from './schema.js';

const { Guilds, GuildMessages, DirectMessages, MessageContent } = GatewayIntentBits;
/** Discord takes one login in this time. */
const LOGIN_GAP_MS = 5 * SECOND;

const FATAL: Record<number, string> = {
  [GatewayCloseCodes.AuthenticationFailed]:
    'Discord refused the token. Check token, or reset it in the Developer Portal',
  [GatewayCloseCodes.InvalidShard]: 'Discord refused the shard. Update Hostline',
  [GatewayCloseCodes.ShardingRequired]: 'the bot is in over 2,500 servers, which is more than Hostline can serve',
  [GatewayCloseCodes.InvalidAPIVersion]: 'Discord no longer serves this API version. Update Hostline',
  [GatewayCloseCodes.InvalidIntents]: 'Discord does not know the intents that were asked for. Update Hostline',
  [GatewayCloseCodes.DisallowedIntents]: 'Discord refused an intent. Check the Bot page of the Developer Portal',
};
const ENDS_SESSION = [
  GatewayCloseCodes.NotAuthenticated,
  GatewayCloseCodes.InvalidSeq,
  GatewayCloseCodes.SessionTimedOut,
];

/** Decides how to connect: it resumes where it can, and otherwise logs in if the guard allows. */
export class Gateway {
  private readonly guard: LoginGuard;
  private session: SessionInfo | null = null;
  private asksForContent = false;
  private contentRefused = false;

  constructor(
    private readonly config: DiscordConfig,
    private readonly call: CallDiscord,
    private readonly context: Pick<AdapterContext, 'state' | 'log'>,
    private readonly onEvent: (name: string, data: unknown) => void,
  ) {
    this.guard = new LoginGuard(context.state, config.token);
  }

  /** Receives until the signal aborts, and rejects on any failure, with the time to wait. */
  async run(signal: AbortSignal, onEstablished: () => void): Promise<void> {
    const { config, call, guard, session, onEvent } = this;
    const info = await fetchGateway(call, signal);
    if (!session) {
      await guard.check(info);
      this.asksForContent = !this.contentRefused && mayReadContent(await fetchApplication(call, signal));
    }
    const connection = new Connection({
      url: info.url,
      token: config.token,
      intents: Guilds | GuildMessages | DirectMessages | (this.asksForContent ? MessageContent : 0),
      watchdogMs: config.watchdog,
      log: this.context.log,
      session,
      beforeLogin: () => guard.count(),
      onEvent,
    });
    this.session = null;
    try {
      await connection.run(signal, onEstablished);
    } catch (error) {
      const code = error instanceof GatewayClosed ? error.closeCode : 0;
      if (FATAL[code]) throw await this.refusal(code);
      // A session that could not be resumed is not tried twice.
      if (connection.established && !ENDS_SESSION.includes(code)) this.session = connection.session;
      throw session || connection.established
        ? error
        : new SendError('retry-after', describeError(error), LOGIN_GAP_MS);
    }
  }

  private async refusal(code: number): Promise<SendError> {
    if (code !== GatewayCloseCodes.DisallowedIntents || !this.asksForContent)
      return this.guard.pause(`${code}: ${FATAL[code]}`);
    this.contentRefused = true;
    const reason = `${code}: going on without reading all messages. For that, ${CONTENT_FIX} and restart`;
    return new SendError('retry-after', reason, LOGIN_GAP_MS);
  }
}
