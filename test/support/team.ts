import { serve } from './http.js';
import { merge, scene } from './scene.js';

/** A host, an ops agent that can restart services, and a docs agent. Ana is an SRE, and Bo is not. */
export async function opsTeam({ config = {}, restart = () => [200, { restarted: true }], ...options } = {}) {
  const service = { restarts: [], reads: [] };
  const { url } = await serve((request, response) => {
    const name = request.url.split('/')[2];
    (request.method === 'POST' ? service.restarts : service.reads).push(name);
    return request.method === 'POST' ? restart(name, response) : [200, { name, status: 'up' }];
  });
  const parameters = { service: { type: 'string' } };
  const team = {
    people: { ana: { roles: ['sre'], accounts: { chat: '1' } }, bo: { accounts: { chat: '2' } } },
    agents: {
      host: { persona: 'You are the host.', subAgents: ['ops', 'docs'] },
      ops: { description: 'Restarts.', persona: 'You are ops.', skills: ['restart', 'status'] },
      docs: { description: 'The handbook.', persona: 'You are docs.' },
    },
    skills: {
      restart: {
        type: 'http',
        description: 'Restart.',
        method: 'POST',
        url: `${url}/services/{{ service }}/restart`,
        parameters,
        roles: ['sre'],
      },
      status: { type: 'http', description: 'Status.', url: `${url}/services/{{ service }}`, parameters },
    },
  };
  const world = await scene({ script: teamScript, ...options, config: merge(team, config) });
  return Object.assign(world, { service, ana: world.person('1'), bo: world.person('2') });
}

export function teamScript({ agent, said, results }) {
  const [, verb, service] = /(restart|status) (\w+)/.exec(said) ?? [];
  if (agent === 'host' && verb) return { calls: [['transfer_to_ops', { reason: 'an ops matter' }]] };
  if (agent !== 'ops') return `${agent}: ${said}`;
  if (results.length > 0) return `ops: ${results.join(' ')}`;
  if (verb) return { calls: [[verb, { service }]] };
  return said.includes('weather') ? { calls: [['transfer_to_host', {}]] } : `ops: ${said}`;
}
