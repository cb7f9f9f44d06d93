import { spawnHostline } from '../support/process.js';

/** Someone typing into `hostline chat`. All that it has printed counts as its messages, one per line. */
export async function terminalUser() {
  let running;
  return {
    config: { type: 'web' },
    secrets: [],
    violations: [],
    async launch(folder) {
      running = spawnHostline(['chat', '--config', folder]);
      return { logText: () => running.output.stderr };
    },
    attach() {},
    messagesIn: () => running.output.stdout.split('\n').flatMap((text) => (text ? { text, buttons: [] } : [])),
    event: ({ text }) => text,
    deliver: async (text) => running.child.stdin.write(`${text}\n`),
  };
}
