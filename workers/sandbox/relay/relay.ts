// nightjar's end of a relay. The other end runs among an agent's commands, so nothing that it sends is trusted.

import { Duplex, PassThrough } from 'node:stream';
import { Fault } from '../../protocol/faults.ts';
import { frame, headerSize, largestBody, mostAwaited } from './frames.ts';
import { relayScript } from './programs.ts';

/** Below the 1,024 open files that a relay may be held to. */
const mostConnections = 1000;
/** A relay may have read more than one frame's worth by the time it stops. */
const mostUnread = 4 * mostAwaited;
/** All that the connections can have under way. More piles up only if the relay sends and does not read. */
const mostUnsent = mostConnections * (mostAwaited + 1) * largestBody;
const mostUnsentFrames = mostConnections * 100;

/** By port, what takes a connection to it. */
export type Routes = Map<number, (client: Duplex) => void>;

type Send = (type: number, body?: Buffer) => void;

export class RelayFault extends Fault {
  constructor(printed: string) {
    const reason = printed.trim().replace(/\.$/, '') || 'it gave no reason';
    super('sandbox', `The relay to the gateway and to sandbox.ports did not start: ${reason}.`);
  }
}

/** For one command. A backend runs `script` beside it, gives that `input`, and hands its output to `receive`. */
export class Relay {
  readonly script: string;
  readonly input = new PassThrough();
  readonly #routes: Routes;
  readonly #connections = new Map<number, Connection>();
  #received: Buffer = Buffer.alloc(0);
  #unsentFrames = 0;

  constructor(routes: Routes) {
    this.#routes = routes;
    this.script = relayScript([...routes.keys()]);
  }

  readonly receive = (bytes: Buffer): void => {
    if (this.input.writableEnded) return;
    let rest = this.#received.length > 0 ? Buffer.concat([this.#received, bytes]) : bytes;
    while (rest.length >= headerSize && !this.input.writableEnded) {
      const end = headerSize + rest.readUInt32BE(5);
      if (end > headerSize + largestBody) this.close();
      if (rest.length < end) break;
      this.#take(rest.readUInt32BE(0), rest.readUInt8(4), rest.subarray(headerSize, end));
      rest = rest.subarray(end);
    }
    this.#received = rest;
  };

  /** Ends the relay and its connections. */
  close(): void {
    this.input.end();
    for (const connection of this.#connections.values()) connection.destroy();
  }

  #take(id: number, type: number, body: Buffer): void {
    const known = this.#connections.get(id);
    if (known || type !== frame.open) {
      known?.receive(type, body);
      return;
    }
    const route = this.#routes.get(Number(body.toString()));
    if (!route || this.#connections.size >= mostConnections) {
      this.#send(id, frame.close);
      return;
    }
    const connection = new Connection((type, body) => this.#send(id, type, body));
    this.#connections.set(id, connection);
    route(connection.on('error', () => {}).on('close', () => this.#connections.delete(id)));
  }

  #send(id: number, type: number, body: Buffer = Buffer.alloc(0)): void {
    if (this.input.writableEnded) return;
    const header = Buffer.alloc(headerSize, type);
    header.writeUInt32BE(id, 0);
    header.writeUInt32BE(body.length, 5);
    this.#unsentFrames += 1;
    this.input.write(Buffer.concat([header, body]), () => {
      this.#unsentFrames -= 1;
    });
    if (this.input.writableLength > mostUnsent || this.#unsentFrames > mostUnsentFrames) this.close();
  }
}

/** One connection from the sandbox, as a socket would be. */
class Connection extends Duplex {
  readonly #send: Send;
  /** Frames that wait for our reader, and for theirs. */
  #unread = 0;
  #awaited = 0;
  #writing: { rest: Buffer; done: (error?: Error) => void } | undefined;
  #hasEnded = false;
  #isBroken = false;

  constructor(send: Send) {
    super({ allowHalfOpen: true });
    this.#send = send;
  }

  receive(type: number, body: Buffer): void {
    if (type === frame.data && !this.#hasEnded) {
      if (this.push(body)) this.#send(frame.taken);
      else if (++this.#unread > mostUnread) this.destroy();
    }
    if (type === frame.taken) this.#awaited = Math.max(this.#awaited - 1, 0);
    // What came before it broke can still be read.
    if (type === frame.close) this.#isBroken = true;
    if ((type === frame.end || type === frame.close) && !this.#hasEnded) {
      this.#hasEnded = true;
      this.push(null);
    }
    this.#goOnWriting();
  }

  override _read(): void {
    for (; this.#unread > 0; this.#unread -= 1) this.#send(frame.taken);
  }

  override _write(rest: Buffer, _encoding: string, done: (error?: Error) => void): void {
    this.#writing = { rest, done };
    this.#goOnWriting();
  }

  override _final(done: () => void): void {
    this.#send(frame.end);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#send(frame.close);
    done(error);
  }

  #goOnWriting(): void {
    const writing = this.#writing;
    if (!writing) return;
    for (; writing.rest.length > 0 && this.#awaited < mostAwaited; this.#awaited += 1) {
      this.#send(frame.data, writing.rest.subarray(0, largestBody));
      writing.rest = writing.rest.subarray(largestBody);
    }
    if (writing.rest.length > 0 && !this.#isBroken) return;
    this.#writing = undefined;
    writing.done(this.#isBroken ? new Error('The client has gone.') : undefined);
  }
}
