// That fork's `createTestSession`, whose `close` cuts a run short.
import { CallSite } from "../failure.js";
import { invalid } from "../options.js";
import { openSession, type TestSession, type TestSessionOptions } from "../test-session.js";

/** Starts a real Pi session in this process, with a scripted model. Its `events` list nested calls too. */
export function createTestSession(options: TestSessionOptions = {}): Promise<TestSession> {
  const site = new CallSite(createTestSession);
  return site.runAsync(async () =>
    withItsLifeCycle(await openSession(options, site, { listsNested: true, forgivesFailedCalls: true })),
  );
}

function withItsLifeCycle(t: TestSession): TestSession {
  const inner = { run: t.run, close: t.close, dispose: t.dispose };
  let running: Promise<unknown> | undefined;
  let closing: Promise<void> | undefined;
  let isDisposed = false;

  const run: TestSession["run"] = (...turns) =>
    new CallSite(run).runAsync(async () => {
      if (closing || isDisposed) throw invalid("this session is closed");
      if (running) throw invalid("a run is already active: await it first");
      const playing = inner.run(...turns);
      running = playing.catch(() => {}).finally(() => (running = undefined));
      await playing;
    });
  const close = (): Promise<void> =>
    (closing ??= new CallSite(close).runAsync(async () => {
      if (isDisposed) throw invalid("this session was disposed before close(), so it cannot shut down");
      if (running) await Promise.all([t.session.abort(), running]);
      await inner.close();
    }));
  const dispose = (): void => {
    if (closing) return;
    isDisposed = true;
    inner.dispose();
  };
  const leave = async () => void (isDisposed || closing || (await close()));
  return Object.assign(t, { run, close, dispose, [Symbol.asyncDispose]: leave });
}
