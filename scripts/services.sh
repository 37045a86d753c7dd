#!/bin/sh
# Private Docker engines for the tests, with images made of this machine's own programs. Needs root and Linux.
#
#   eval "$(scripts/services.sh start /tmp/services)"
#   scripts/services.sh stop /tmp/services
set -eu

IMAGE=nightjar-test:latest
REDIS_IMAGE=nightjar-test-redis:latest
RELAY_IMAGE=nightjar-test-relay
PROGRAMS='sh bash grep sed awk find xargs diff cmp tar gzip setsid git node
  [ base64 basename cat chmod cp cut date dd dirname du echo env expr false head id ln ls mkdir mkfifo mktemp mv nohup
  od printenv printf pwd readlink realpath rm rmdir seq sha256sum sleep sort stat tail tee test timeout touch tr true
  uname uniq wc yes'
# Parts of the C library that programs from elsewhere ask for, though none of the above may.
LIBRARIES='librt.so.1 libpthread.so.0 libdl.so.2 libutil.so.1 libm.so.6 libresolv.so.2'
CA_FILE=/etc/ssl/certs/ca-certificates.crt

fail() {
  echo "$1" >&2
  exit 1
}

engine() {
  docker --host "unix://$dir/docker.sock" "$@"
}

# The pid in the pidfile may since have gone to another program.
engine_runs() {
  pid=$(cat "$dir/docker.pid" 2>/dev/null) && grep -qaF "$dir/docker.pid" "/proc/$pid/cmdline" 2>/dev/null
}

engine_gone() {
  ! engine_runs
}

within_a_minute() {
  for _ in $(seq 300); do
    if "$@" >/dev/null 2>&1; then return 0; fi
    sleep 0.2
  done
  return 1
}

locate() {
  for folder in $(echo "$PATH" | tr : ' '); do
    if [ -x "$folder/$1" ]; then
      readlink -f "$folder/$1"
      return
    fi
  done
  fail "The test image needs $1, which is not on PATH."
}

# Lays out $root with these programs.
begin_image() {
  root=$dir/image
  rm -rf "$root"
  mkdir -p "$root/usr/bin" "$root/usr/lib" "$root/etc" "$root/tmp"
  ln -s usr/bin "$root/bin"
  for program in "$@"; do
    file=$(locate "$program")
    cp "$file" "$root/usr/bin/$program"
  done
  echo 'root:x:0:0::/root:/bin/sh' >"$root/etc/passwd"
}

libraries_of() {
  ldd "$@" 2>/dev/null | sed -n 's|^\t[^/]*\(/[^ ]*\) (0x.*|\1|p' | sort -u
}

# Makes $root, with its programs' libraries, the image $1. The other arguments are for `docker import`.
import_image() {
  name=$1
  shift
  libraries_of "$root"/usr/bin/* | xargs -n 1 cp -L --parents -t "$root"
  tar -C "$root" -c . | engine import --change 'ENV PATH=/usr/local/bin:/usr/bin:/bin' "$@" - "$name" >&2
  rm -rf "$root"
}

make_image() {
  # shellcheck disable=SC2086
  begin_image $PROGRAMS
  npm_cli=$(locate npm)
  cp -a "${npm_cli%/bin/*}" "$root/usr/lib/npm"
  ln -s ../lib/npm/bin/npm-cli.js "$root/usr/bin/npm"
  ln -s ../lib/npm/bin/npx-cli.js "$root/usr/bin/npx"
  tar -c "$(git --exec-path)" /usr/share/git-core 2>/dev/null | tar -x -C "$root"
  cp -L --parents "$CA_FILE" "$root"
  libraries_of "$(git --exec-path)/git-remote-http" | xargs -n 1 cp -L --parents -t "$root"
  libc=$(libraries_of /bin/sh | grep /libc.so)
  for library in $LIBRARIES; do cp -L --parents "${libc%/*}/$library" "$root"; done
  import_image "$IMAGE"
}

# A real server for the tests of sandbox.services, with enough of a shell to be their sandbox too.
make_redis_image() {
  begin_image sh sleep cat ls redis-server redis-cli
  import_image "$REDIS_IMAGE" --change 'ENV PORT=6379' \
    --change 'CMD exec redis-server --port $PORT --bind 127.0.0.1 --save ""'
}

# An image with curl, and with one of the programs that can run the relay. In Bun's images, `node` is Bun.
make_relay_image() {
  begin_image sh sleep cat grep curl redis-cli "$1"
  if [ "$1" = bun ]; then
    ln -s bun "$root/usr/bin/node"
    # A build from conda-forge looks for its libraries beside its own folder.
    libraries_of "$(locate bun)" | xargs cp -L -t "$root/usr/lib"
  fi
  import_image "$RELAY_IMAGE:$1"
}

# Starts the engine in $dir. The arguments are the command that runs dockerd.
start_engine() {
  mkdir -p "$dir"
  if engine_gone; then
    rm -f "$dir/docker.pid"
    setsid "$@" --host "unix://$dir/docker.sock" --data-root "$dir/data" --exec-root "$dir/exec" \
      --pidfile "$dir/docker.pid" --iptables=false --ip-forward=false --ip-masq=false \
      </dev/null >"$dir/docker.log" 2>&1 &
  fi
  within_a_minute engine info || fail "The engine did not start. See $dir/docker.log."
}

start() {
  command -v dockerd >/dev/null || fail 'dockerd is not installed. On Debian it is in the docker.io package.'
  # With no bridge and no firewall rules, it leaves the machine's network as it is.
  start_engine dockerd --bridge=none
  engine image inspect "$IMAGE" >/dev/null 2>&1 || make_image
  echo "export NIGHTJAR_TEST_DOCKER_HOST='unix://$dir/docker.sock'"
  echo "export NIGHTJAR_TEST_IMAGE='$IMAGE'"

  # Services need a bridge. This engine has one, in a network namespace of its own that leads nowhere. As in Docker
  # Desktop, it sees the folder `shared` through FUSE, so a socket in there does not connect.
  command -v bindfs >/dev/null || fail 'bindfs is not installed.'
  dir=$dir/bridged
  mkdir -p "$dir/shared"
  # shellcheck disable=SC2016
  start_engine unshare --net --mount sh -c '
    bindfs -f -o attr_timeout=0,entry_timeout=0 "$0/shared" "$0/shared" &
    echo $! >"$0/bindfs.pid"
    until mountpoint -q "$0/shared"; do kill -0 $! || exit; sleep 0.1; done
    exec dockerd "$@"' "$dir"
  for program in node perl bun; do
    command -v $program >/dev/null || continue
    engine image inspect "$RELAY_IMAGE:$program" >/dev/null 2>&1 || make_relay_image $program
  done
  engine image inspect "$REDIS_IMAGE" >/dev/null 2>&1 || make_redis_image
  echo "export NIGHTJAR_TEST_BRIDGED_HOST='unix://$dir/docker.sock'"
  echo "export NIGHTJAR_TEST_SHARED='$dir/shared'"
  echo "export NIGHTJAR_TEST_RELAY_IMAGE='$RELAY_IMAGE'"
  echo "export NIGHTJAR_TEST_REDIS_IMAGE='$REDIS_IMAGE'"
}

stop() {
  for dir in "$dir/bridged" "$dir"; do
    engine_runs || continue
    kill "$pid"
    within_a_minute engine_gone || fail "The engine (pid $pid) did not stop."
  done
  if pid=$(cat "$dir/bridged/bindfs.pid" 2>/dev/null) && grep -qaF "$dir/bridged/shared" "/proc/$pid/cmdline" 2>/dev/null; then
    kill "$pid"
  fi
  # An engine whose containers used the host's network leaves this mounted, and the folder could not be deleted.
  if mountpoint -q "$dir/exec/netns/default"; then umount "$dir/exec/netns/default"; fi
}

case "$#:${1-}" in
  2:start | 2:stop)
    mkdir -p "$2"
    dir=$(cd "$2" && pwd)
    "$1"
    ;;
  *) fail "Usage: $0 start|stop DIR" ;;
esac
