import { awakeTimer, longestTimeout } from '../lib/clock.ts';
import { proxiedFetch } from '../lib/http.ts';
import { providers } from '../protocol/providers.ts';
import type { Spend } from '../protocol/spend.ts';
import type { AdapterSetup, Transport } from './adapter.ts';
import type { Reservation } from './meter.ts';
import { inUsualShape } from './provider-errors.ts';

export class StallTimeout extends Error {}

interface RequestOptions {
  idleTime: number;
  signal: AbortSignal;
  reserve(request: { body: string; signal: AbortSignal; onWait(): void }): Promise<Reservation>;
}

/** Runs one request through the meter, and ends it with `StallTimeout` once no byte has come for `idleTime`. */
export async function meteredRequest<T>(
  { idleTime, signal, reserve }: RequestOptions,
  use: (transport: Transport) => Promise<T>,
): Promise<T & { spend?: Spend }> {
  signal.throwIfAborted();
  const aborter = new AbortController();
  const stall = awakeTimer(idleTime, () => aborter.abort(new StallTimeout()));
  const forward = (): void => aborter.abort(signal.reason);
  signal.addEventListener('abort', forward);
  // An SDK would wrap it as a lost connection, which is tried again.
  const abortWith = (error: unknown): never => {
    aborter.abort(error);
    throw error;
  };
  let reserving: Promise<Reservation> | undefined;

  const watched: typeof fetch = async (url, init) => {
    reserving = reserve({ body: String(init?.body), signal: aborter.signal, onWait: stall.restart });
    const { reader, cancel, end } = await reserving.catch(abortWith);
    const response = await proxiedFetch(url, init).catch(async (error: unknown) => {
      await end(error);
      throw error;
    });
    stall.restart();
    const head = { status: response.status, headers: [...response.headers] };
    if (!response.ok) cancel();
    if (response.status >= 400) return new Response(inUsualShape(await response.text()), head);
    // The SDKs search an unfinished event anew for each piece of it, so they get only whole ones.
    const wholeEvents = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream): void {
        stall.restart();
        try {
          for (const event of reader.read(chunk)) stream.enqueue(Buffer.from(event));
        } catch (error) {
          abortWith(error);
        }
      },
      flush: (stream) => stream.enqueue(Buffer.from(reader.end())),
    });
    return new Response(response.body?.pipeThrough(wholeEvents), head);
  };
  const count = async (): Promise<Spend | undefined> => (await reserving?.catch(() => undefined))?.end();

  try {
    return { ...(await use({ fetch: watched, signal: aborter.signal })), spend: await count() };
  } catch (error) {
    // Each SDK reports an abort in its own words, or as a stream that merely ended.
    const cause = aborter.signal.aborted ? aborter.signal.reason : error;
    await count();
    throw cause;
  } finally {
    stall.cancel();
    signal.removeEventListener('abort', forward);
  }
}

interface SdkOptions {
  apiKey: string;
  baseURL: string;
  defaultHeaders: Record<string, string | null>;
  fetch: typeof fetch;
  maxRetries: number;
  timeout: number;
  logLevel: 'off';
}

/**
 * Makes an SDK client that knows only what the spec says. Both SDKs read the environment in their constructors, and
 * some of it, such as extra headers, cannot be overridden by an option. So they are shown an empty one.
 */
export function sdkClient<Client>(
  setup: AdapterSetup,
  transport: Transport,
  make: (options: SdkOptions) => Client,
): Client {
  // A server that takes its key in a header of its own may refuse a made-up one beside it.
  const hasKeyInHeader = !setup.key && Object.keys(setup.headers).some((name) => name.endsWith('api-key'));
  const environment = process.env;
  process.env = {};
  try {
    return make({
      // With no key at all, one SDK refuses to start and the other looks for a login on disk.
      apiKey: setup.key ?? 'none',
      baseURL: setup.spec.base_url ?? providers[setup.spec.provider].url,
      defaultHeaders: { ...(hasKeyInHeader && { authorization: null }), ...setup.headers },
      fetch: transport.fetch,
      // The SDKs would retry an empty account, and sleep through an abort.
      maxRetries: 0,
      // `meteredRequest` sets the timeout that counts.
      timeout: longestTimeout,
      logLevel: 'off',
    });
  } finally {
    process.env = environment;
  }
}
