// The relay in three languages, since an image has only what its maker put in. Each reads its ports from PORTS, prints
// `ready` on standard error once it listens, and ends with its input. A script's `kill 0` does not end it.

import { shellQuote } from '../../lib/shell.ts';
import { frame, headerSize, largestBody, mostAwaited } from './frames.ts';

/** With no module, which small images leave out. The numbers are Linux's. */
const perl = `
$SIG{$_} = "IGNORE" for qw(INT TERM PIPE);
my ($MSG_DONTWAIT, $EAGAIN, $input, $last, %servers, %clients) = (64, 11, "", 0);
for my $port (split " ", $ENV{PORTS}) {
  my $server;
  socket($server, 2, 1, 0) && setsockopt($server, 1, 2, 1) && setsockopt($server, 6, 1, 1) # REUSEADDR, NODELAY
    && bind($server, pack "S n C4 x8", 2, $port, 127, 0, 0, 1) && listen($server, 1024) or die "port $port: $!\\n";
  $servers{$port} = $server;
}
binmode $_ for STDIN, STDOUT;
$| = 1;
sub frame { print pack "N C N/a*", @_[0, 1], $_[2] // "" or exit }
sub broke { frame($_[0], ${frame.close}); delete $clients{$_[0]} }
print STDERR "ready\\n";
while (1) {
  my ($readable, $writable) = ("", "");
  vec($readable, fileno $_, 1) = 1 for \\*STDIN, values %servers;
  for (values %clients) {
    vec($readable, fileno $_->{socket}, 1) = 1 if !$_->{ended} && $_->{awaited} < ${mostAwaited};
    vec($writable, fileno $_->{socket}, 1) = 1 if @{$_->{queue}};
  }
  next if select($readable, $writable, undef, undef) < 1;
  for my $id (keys %clients) {
    my $client = $clients{$id};
    my ($socket, $queue) = @$client{"socket", "queue"};
    if (vec $readable, fileno $socket, 1) {
      defined sysread $socket, my $bytes, ${largestBody} or broke($id), next;
      frame($id, length $bytes ? ${frame.data} : ${frame.end}, $bytes);
      $client->{length $bytes ? "awaited" : "ended"}++;
    }
    while (vec($writable, fileno $socket, 1) && @$queue) {
      my ($type, $body) = @{$queue->[0]};
      if ($type == ${frame.close}) { delete $clients{$id}; last }
      if ($type == ${frame.end}) { shutdown $socket, 1; shift @$queue; next }
      my $sent = send $socket, $body, $MSG_DONTWAIT;
      if (!defined $sent) { broke($id) if $! != $EAGAIN; last }
      if ($sent < length $body) { $queue->[0][1] = substr $body, $sent; last }
      shift @$queue;
      frame($id, ${frame.taken});
    }
  }
  for my $port (grep { vec $readable, fileno $servers{$_}, 1 } keys %servers) {
    accept my $socket, $servers{$port} or next;
    $clients{++$last} = { socket => $socket, queue => [], awaited => 0 };
    frame($last, ${frame.open}, $port);
  }
  next if !vec $readable, 0, 1;
  sysread STDIN, $input, 1 << 18, length $input or exit;
  while (length $input >= ${headerSize}) {
    my ($id, $type, $size) = unpack "N C N", $input;
    last if length $input < ${headerSize} + $size;
    my $body = substr substr($input, 0, ${headerSize} + $size, ""), ${headerSize};
    my $client = $clients{$id} or next;
    $type == ${frame.taken} ? $client->{awaited}-- : push @{$client->{queue}}, [$type, $body];
  }
}`;

/** For Node and for Bun. */
const javaScript = `
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
const clients = new Map();
let [input, last] = [Buffer.alloc(0), 0];
function frame(id, type, body = Buffer.alloc(0)) {
  const header = Buffer.alloc(${headerSize}, type);
  header.writeUInt32BE(id, 0);
  header.writeUInt32BE(body.length, 5);
  process.stdout.write(Buffer.concat([header, body]));
}
// Bun's own methods go on reading into a full buffer.
const { read, pause, resume, push } = require("stream").Duplex.prototype;
const asInNode = { read, pause, resume, push(bytes) {
  const hasRoom = push.call(this, bytes);
  if (!hasRoom && bytes) this._handle?.pause();
  return hasRoom;
} };
function accept(port, socket) {
  const id = ++last;
  socket.allowHalfOpen = true; // Bun does not take it from the server.
  if (process.versions.bun) Object.assign(socket, asInNode);
  const client = { socket, awaited: 0, unwritten: 0 };
  clients.set(id, client);
  frame(id, ${frame.open}, Buffer.from(port));
  socket.on("data", (bytes) => {
    for (let at = 0; at < bytes.length; at += ${largestBody}, client.awaited++)
      frame(id, ${frame.data}, bytes.subarray(at, at + ${largestBody}));
    if (client.awaited >= ${mostAwaited}) socket.pause();
  });
  // Bun reports a reset as an end, with no handle left.
  socket.on("end", () => (socket._handle ? frame(id, ${frame.end}) : socket.destroy())).on("error", () => {});
  socket.on("close", () => clients.delete(id) && frame(id, ${frame.close}));
}
function receive(id, client, type, body) {
  const { socket } = client;
  if (type === ${frame.taken} && --client.awaited < ${mostAwaited}) socket.resume();
  if (type === ${frame.end} || type === ${frame.close}) client.due = type, finish(client);
  if (type !== ${frame.data}) return;
  client.unwritten++;
  socket.write(body, () => (client.unwritten--, frame(id, ${frame.taken}), finish(client)));
}
function finish({ socket, unwritten, due }) {
  if (unwritten > 0) return;
  if (due === ${frame.close}) socket.destroy();
  // In Bun, end() closes both ways.
  if (due === ${frame.end}) process.versions.bun ? socket._handle?.shutdown() : socket.end();
}
process.stdin.on("end", () => process.exit()).on("data", (bytes) => {
  input = Buffer.concat([input, bytes]);
  for (let end; input.length >= ${headerSize} && input.length >= (end = ${headerSize} + input.readUInt32BE(5)); input = input.subarray(end)) {
    const id = input.readUInt32BE(0);
    if (clients.has(id)) receive(id, clients.get(id), input[4], input.subarray(${headerSize}, end));
  }
});
Promise.all(process.env.PORTS.split(" ").map((port) => new Promise((resolve) => {
  require("net").createServer({ allowHalfOpen: true, noDelay: true }, (socket) => accept(port, socket))
    .on("error", (error) => (console.error("port " + port + ": " + error.message), process.exit(1)))
    .listen({ port: Number(port), host: "127.0.0.1", backlog: 1024 }, resolve);
}))).then(() => process.stderr.write("ready\\n"));`;

const python = `
import itertools, os, queue, signal, socket, struct, sys, threading
for each in signal.SIGINT, signal.SIGTERM: signal.signal(each, signal.SIG_IGN)
clients, ids, lock = {}, itertools.count(1), threading.Lock()
def start(target, *args): threading.Thread(target=target, args=args, daemon=True).start()
def frame(id, type, body=b""):
  with lock:
    sys.stdout.buffer.write(struct.pack(">IBI", id, type, len(body)) + body)
    sys.stdout.buffer.flush()
def read(id, client, room):
  try:
    while room.acquire():
      body = client.recv(${largestBody})
      frame(id, ${frame.data} if body else ${frame.end}, body)
      if not body: return
  except OSError: frame(id, ${frame.close})
def write(id, client, room, frames):
  with client:
    try:
      for type, body in iter(frames.get, (${frame.close}, b"")):
        if type == ${frame.end}: client.shutdown(socket.SHUT_WR)
        else: client.sendall(body); frame(id, ${frame.taken})
      client.shutdown(socket.SHUT_RDWR)
    except OSError: frame(id, ${frame.close})
  del clients[id]
  room.release()
def serve(port, server):
  while True:
    try: client = server.accept()[0]
    except OSError: continue
    id, room, frames = next(ids), threading.Semaphore(${mostAwaited}), queue.Queue()
    clients[id] = room, frames
    frame(id, ${frame.open}, port.encode())
    start(read, id, client, room)
    start(write, id, client, room, frames)
for port in os.environ["PORTS"].split():
  server = socket.socket()
  server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
  server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
  try: server.bind(("127.0.0.1", int(port)))
  except OSError as error: sys.exit("port %s: %s" % (port, error))
  server.listen(1024)
  start(serve, port, server)
print("ready", file=sys.stderr, flush=True)
for header in iter(lambda: sys.stdin.buffer.read(${headerSize}), b""):
  id, type, size = struct.unpack(">IBI", header)
  body, client = sys.stdin.buffer.read(size), clients.get(id)
  if client: client[0].release() if type == ${frame.taken} else client[1].put((type, body))
os._exit(0)`;

/** The first that the sandbox has is used. Perl starts fastest. Bun's images have a `node` that is Bun. */
const programs = {
  perl: `-e ${shellQuote(perl)}`,
  bun: '-e "$javascript"',
  node: '-e "$javascript"',
  python3: `-I -c ${shellQuote(python)}`,
};

/** A shell script that becomes the relay, untouched by the project's settings for these programs. */
export function relayScript(ports: number[]): string {
  return [
    'cd /',
    'unset NODE_OPTIONS NODE_USE_ENV_PROXY BUN_OPTIONS PERL5OPT PERLIO PERL_UNICODE',
    `export LC_ALL=C PORTS='${ports.join(' ')}'`,
    `javascript=${shellQuote(javaScript)}`,
    ...Object.entries(programs).map(([name, args]) => `command -v ${name} >/dev/null && exec ${name} ${args}`),
    `echo 'the sandbox has none of ${Object.keys(programs).join(', ')}' >&2`,
  ].join('\n');
}
