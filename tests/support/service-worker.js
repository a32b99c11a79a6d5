// The extension's service worker, reached with no lasting hold on it.
//
// Puppeteer pauses each worker as it starts, and a session keeps a worker's target listed after the
// worker has gone. So Puppeteer is kept off workers, and each question gets a session of its own.
import { waitFor, within } from './wait.js';

const NO_WORKERS = { type: 'service_worker', exclude: true };
/** A worker that Chromium has not served by then is taken to be lost. */
const START_MS = 10_000;

export class ServiceWorker {
  #connection;

  /** @param driver Puppeteer's browser */
  static async of(driver) {
    const connection = (await driver.target().createCDPSession()).connection();
    connection.on('sessionattached', attachToNoWorkers);
    await connection.send('Target.setAutoAttach', {
      autoAttach: true,
      waitForDebuggerOnStart: true,
      flatten: true,
      filter: [NO_WORKERS, { type: 'page', exclude: true }, {}],
    });
    const worker = new ServiceWorker();
    worker.#connection = connection;
    return worker;
  }

  /** The extension's origin, with a slash at its end. */
  async origin() {
    return new URL('/', (await this.#running()).url).href;
  }

  /** Runs `work` in the worker, with arguments and a result that JSON can hold. */
  async evaluate(work, ...args) {
    return this.#attached(await this.#running(), (session) => evaluate(session, work, args));
  }

  /** The errors and warnings since the worker started. Chromium replays them to a new session. */
  async complaints() {
    const found = [];
    await this.#attached(await this.#running(), (session) => {
      session.on('Runtime.exceptionThrown', ({ exceptionDetails }) =>
        found.push(describe(exceptionDetails)),
      );
      session.on('Runtime.consoleAPICalled', ({ type, args }) => {
        if (/error|warn/.test(type))
          found.push(args.map((one) => one.description ?? one.value).join(' '));
      });
      return session.send('Runtime.enable');
    });
    return found;
  }

  /** Stops it, as Chrome may at any time. */
  async stop() {
    const { targetId } = await this.#running();
    await this.#connection.send('Target.closeTarget', { targetId });
    await this.#gone(targetId);
  }

  /** Does `reload`, and says whether Chromium then starts another worker and serves it. */
  async isReplacedAfter(reload) {
    const old = await this.#targets();
    await reload();
    for (const { targetId } of old) await this.#gone(targetId);
    return this.#running({ timeout: START_MS }).then(Boolean, () => false);
  }

  async #targets() {
    const filter = [{ type: 'service_worker' }];
    return (await this.#connection.send('Target.getTargets', { filter })).targetInfos;
  }

  #gone(id) {
    return waitFor('the service worker to stop', async () =>
      (await this.#targets()).every(({ targetId }) => targetId !== id),
    );
  }

  /** A worker is listed before Chromium serves its calls. */
  #running(options) {
    return waitFor(
      "the extension's service worker",
      async () => {
        const [target] = await this.#targets();
        const ask = (session) => evaluate(session, () => chrome.alarms.getAll(), []);
        return target && (await this.#attached(target, ask)) && target;
      },
      options,
    );
  }

  async #attached(target, work) {
    const session = await this.#connection.createSession(target);
    try {
      return await within('the service worker to answer', work(session));
    } finally {
      // A worker that has ended has ended its sessions too.
      await session.detach().catch(() => {});
    }
  }
}

/** Puppeteer also asks each frame's session for the workers of the frame's origin. */
function attachToNoWorkers(session) {
  const send = session.send.bind(session);
  session.send = (method, params, options) =>
    method === 'Target.setAutoAttach'
      ? send(method, { ...params, filter: [NO_WORKERS, ...params.filter] }, options)
      : send(method, params, options);
}

async function evaluate(session, work, args) {
  const { result, exceptionDetails } = await session.send('Runtime.evaluate', {
    expression: `(${work})(...${JSON.stringify(args)})`,
    awaitPromise: true,
    returnByValue: true,
  });
  if (exceptionDetails) throw new Error(describe(exceptionDetails));
  return result.value;
}

const describe = ({ exception, text }) => exception?.description ?? text;
