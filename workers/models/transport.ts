import { awakeTimer, longestTimeout } from '../lib/clock.ts';
import { proxiedFetch } from '../lib/http.ts';
import { isRecord, parseJson } from '../lib/json.ts';
import { providers } from '../protocol/providers.ts';
import type { AdapterSetup, Transport } from './adapter.ts';

export class StallTimeout extends Error {}

/** Runs one request, and ends it with `StallTimeout` once no byte has come for `idleTime`. */
export async function withStallTimeout<T>(
  idleTime: number,
  signal: AbortSignal,
  use: (transport: Transport) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const aborter = new AbortController();
  const stall = awakeTimer(idleTime, () => aborter.abort(new StallTimeout()));
  const forward = (): void => aborter.abort(signal.reason);
  signal.addEventListener('abort', forward);

  const watched: typeof fetch = async (url, init) => {
    const response = await proxiedFetch(url, init);
    stall.restart();
    const head = { status: response.status, headers: [...response.headers] };
    if (response.status >= 400) return new Response(inUsualShape(await response.text()), head);
    const restartOnChunk = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream): void {
        stall.restart();
        stream.enqueue(chunk);
      },
    });
    return new Response(response.body?.pipeThrough(restartOnChunk), head);
  };

  try {
    return await use({ fetch: watched, signal: aborter.signal });
  } catch (error) {
    // Each SDK reports an abort in its own words, or as a stream that merely ended.
    throw aborter.signal.aborted ? aborter.signal.reason : error;
  } finally {
    stall.cancel();
    signal.removeEventListener('abort', forward);
  }
}

/**
 * The SDKs read only `{ error: { message } }`, and drop any other JSON. Google puts that in a list, vLLM and Mistral
 * leave out the outer object, and FastAPI says `detail`.
 */
export function inUsualShape(body: string): string {
  const [json] = [parseJson(body)].flat();
  if (!isRecord(json)) return body;
  if (isRecord(json.error)) return JSON.stringify(json);
  const said = json.message ?? json.error ?? json.detail ?? json;
  return JSON.stringify({ error: { ...json, message: typeof said === 'string' ? said : JSON.stringify(said) } });
}

interface SdkOptions {
  apiKey: string;
  baseURL: string;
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
  const environment = process.env;
  process.env = {};
  try {
    return make({
      // With no key at all, one SDK refuses to start and the other looks for a login on disk.
      apiKey: setup.key ?? 'none',
      baseURL: setup.spec.base_url ?? providers[setup.spec.provider].url,
      fetch: transport.fetch,
      // The SDKs would retry an empty account, and sleep through an abort.
      maxRetries: 0,
      // `withStallTimeout` sets the timeout that counts.
      timeout: longestTimeout,
      logLevel: 'off',
    });
  } finally {
    process.env = environment;
  }
}
