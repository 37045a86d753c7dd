// The relay listens on ports of a sandbox's loopback, and carries every connection over its standard input and output.
// That needs no shared socket and no network, so it works wherever the engine runs.
//
// A frame is a header and a body. The header is the connection's number (4 bytes), the type (1) and the body's length (4).

export const headerSize = 9;
export const largestBody = 65_536;

export const frame = {
  /** From the relay. The body is the port, as text. */
  open: 0,
  data: 1,
  /** One `data` frame has been passed on. */
  taken: 2,
  /** The sender has no more data, but still takes some. */
  end: 3,
  /** From the relay: the connection broke. To the relay: deliver what is left, and forget the connection. */
  close: 4,
} as const;

/** How many `data` frames may await `taken`. So a slow reader holds up only its own connection, in bounded memory. */
export const mostAwaited = 8;
