// Loaded into every test and every server that a test starts: each chat SDK defaults to its real host.
import { Socket } from 'node:net';

export function loopbackOnly(connect) {
  return function (...args) {
    const [first, second] = Array.isArray(args[0]) ? args[0] : args;
    const host = (typeof first === 'object' ? first.host : typeof second === 'string' && second) || 'localhost';
    if (/^(localhost|127(\.\d+){3}|::1)$/.test(host)) return connect.apply(this, args);
    const error = new Error(`tests may connect only to loopback, not to ${host}`);
    // Also thrown on its own, so that code which retries on errors cannot hide it.
    this.emit('refused-by-tests', error) || queueMicrotask(() => Promise.reject(error));
    throw error;
  };
}

Socket.prototype.connect = loopbackOnly(Socket.prototype.connect);

// A proxy on loopback would carry a request anywhere, and the rest would change what the example config does.
if (!process.env.HOSTLINE_TEST_CHILD) {
  for (const name of Object.keys(process.env)) {
    if (/^((https?|all)_proxy|MODEL_\w+|PORT|LANG(CHAIN|SMITH)_\w+)$/i.test(name)) delete process.env[name];
  }
}
