// One program in two languages, since an image has only what its maker put in. Its arguments are ports. It passes
// each connection on to the socket file of that name in the current folder.

export const relays = {
  node: `
    const [fs, net, { pipeline }, { once }] = ['fs', 'net', 'stream', 'events'].map((name) => require(name));
    const allowHalfOpen = true;
    const servers = process.argv.slice(2).map((port) =>
      net.createServer({ allowHalfOpen, noDelay: true }, (client) => {
        pipeline(client, net.connect({ path: './' + port, allowHalfOpen }), client, () => {});
      }).listen(Number(port), '127.0.0.1'));
    Promise.all(servers.map((server) => once(server, 'listening'))).then(
      () => {
        fs.writeSync(1, 'ready');
        for (const descriptor of [1, 2]) {
          fs.closeSync(descriptor);
          fs.openSync('/dev/null', 'w');
        }
      },
      (error) => {
        fs.writeSync(1, error.message);
        process.exit(1);
      },
    );`,

  // Debian's and Ubuntu's smallest images have these modules.
  perl: `
    use IO::Socket;
    $SIG{CHLD} = 'IGNORE';
    sub copy {
      my ($from, $to) = @_;
      while (sysread $from, my $bytes, 65536) { print $to $bytes or last }
      shutdown $to, 1;
      exit;
    }
    my %servers = map {
      $_ => IO::Socket::INET->new(LocalAddr => "127.0.0.1:$_", Listen => 128, ReuseAddr => 1) || die "port $_: $!\\n"
    } @ARGV;
    syswrite STDOUT, 'ready';
    open STDOUT, '>', '/dev/null';
    open STDERR, '>', '/dev/null';
    for my $port (@ARGV) {
      next if fork;
      while (1) {
        my $client = $servers{$port}->accept or next;
        next if fork;
        setsockopt $client, 6, 1, 1; # TCP_NODELAY
        my $host = IO::Socket::UNIX->new(Peer => $port) or exit;
        fork ? copy($client, $host) : copy($host, $client);
      }
    }`,
};
