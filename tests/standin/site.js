// The HTTPS servers on loopback, and the flags that make Chromium take them for chatgpt.com.
import { execFile } from 'node:child_process';
import { X509Certificate, createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import http2 from 'node:http2';
import https from 'node:https';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { WebSocketServer } from 'ws';
import { serveBackend } from './backend.js';

export const ORIGIN = 'https://chatgpt.com';
/** Serves the same page and the same chats under another name. */
export const OTHER_ORIGIN = 'https://chatgpt.example';
const SOCKET_HOST = 'ws.chatgpt.com';
const POLICY = `default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; connect-src 'self' wss://${SOCKET_HOST}`;

/** Starts the site. It speaks HTTP/2, so that many open streams do not use up the connections. */
export async function startSite(chatgpt) {
  const [tls, assets] = await Promise.all([makeCertificate(), bundlePage()]);
  const pages = http2.createSecureServer(tls, (request, response) => {
    serve(chatgpt, assets, request, response).catch((error) => {
      // A tab that closes in mid-request is no fault of the test's.
      if (!request.aborted) chatgpt.noteError(error);
    });
  });
  const sockets = https.createServer(tls);
  new WebSocketServer({ server: sockets }).on('connection', (socket) => {
    chatgpt.sockets.accept(socket);
  });

  const connections = new Set();
  for (const server of [pages, sockets]) {
    server.on('connection', (socket) => {
      connections.add(socket.on('close', () => connections.delete(socket)));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
  }
  const map = (host, server) => `MAP ${host} 127.0.0.1:${server.address().port}`;
  const rules = [
    ...[ORIGIN, OTHER_ORIGIN].map((origin) => map(new URL(origin).host, pages)),
    map(SOCKET_HOST, sockets),
    'MAP * ~NOTFOUND',
  ];
  const key = new X509Certificate(tls.cert).publicKey.export({ type: 'spki', format: 'der' });
  return {
    browserArgs: [
      '--no-proxy-server',
      `--host-resolver-rules=${rules.join(',')}`,
      `--ignore-certificate-errors-spki-list=${createHash('sha256').update(key).digest('base64')}`,
    ],
    close() {
      pages.close();
      sockets.close();
      for (const socket of connections) socket.destroy();
    },
  };
}

async function serve(chatgpt, assets, request, response) {
  const url = new URL(request.url, ORIGIN);
  if (url.pathname.startsWith('/backend-api/')) {
    const byPage = request.headers.authorization === 'Bearer stand-in';
    chatgpt.requests.push({ method: request.method, path: url.pathname, byPage });
    return serveBackend(chatgpt, request, response, url);
  }
  const asset = assets.get(url.pathname);
  if (asset) {
    const headers = { 'content-type': asset.type, 'cache-control': 'max-age=3600' };
    return response.writeHead(200, headers).end(asset.text);
  }

  const options = await chatgpt.pageOptions(url);
  response.writeHead(200, {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': POLICY,
    'cache-control': 'no-store',
  });
  response.end(`<!doctype html>
<html lang="${options.language}">
<title>ChatGPT stand-in</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/main.css">
<script type="application/json" id="options">${JSON.stringify(options)}</script>
<script src="/main.js" defer></script>
<body>`);
}

async function bundlePage() {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL('page/main.js', import.meta.url))],
    bundle: true,
    write: false,
    outdir: '/',
  });
  const typeOf = (file) => `text/${file.endsWith('.css') ? 'css' : 'javascript'}; charset=utf-8`;
  return new Map(
    outputFiles.map((file) => [file.path, { type: typeOf(file.path), text: file.text }]),
  );
}

async function makeCertificate() {
  const dir = await fs.mkdtemp(path.join(os.tmpdir(), 'th-tls-'));
  try {
    const args =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=stand-in -keyout key -out cert';
    await promisify(execFile)('openssl', args.split(' '), { cwd: dir });
    const read = (name) => fs.readFile(path.join(dir, name));
    return { key: await read('key'), cert: await read('cert') };
  } finally {
    await fs.rm(dir, { recursive: true });
  }
}
