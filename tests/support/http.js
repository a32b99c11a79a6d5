// A server of the test's own, for Tabhand to call.
import { once } from 'node:events';
import http from 'node:http';

/** Serves on loopback until `close`, or the end of the test `t`: `{origin, close}`. */
export async function serveHttp(t, handle) {
  const server = http.createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  t.after(close);
  return { origin: `http://127.0.0.1:${server.address().port}`, close };
}
