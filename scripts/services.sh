#!/bin/sh
# A private Docker engine for the tests, with an image made of this machine's own programs. Needs root and Linux.
#
#   eval "$(scripts/services.sh start /tmp/services)"
#   scripts/services.sh stop /tmp/services
set -eu

IMAGE=nightjar-test:latest
PROGRAMS='sh bash grep sed awk find xargs diff cmp tar gzip setsid git node
  [ base64 basename cat chmod cp cut date dd dirname du echo env expr false head id ln ls mkdir mkfifo mktemp mv nohup
  od printenv printf pwd readlink realpath rm rmdir seq sha256sum sleep sort stat tail tee test timeout touch tr true
  uname uniq wc yes'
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

make_image() {
  root=$dir/image
  rm -rf "$root"
  mkdir -p "$root/usr/bin" "$root/usr/lib" "$root/etc" "$root/tmp"
  ln -s usr/bin "$root/bin"
  for program in $PROGRAMS; do
    file=$(locate "$program")
    cp "$file" "$root/usr/bin/$program"
  done
  npm_cli=$(locate npm)
  cp -a "${npm_cli%/bin/*}" "$root/usr/lib/npm"
  ln -s ../lib/npm/bin/npm-cli.js "$root/usr/bin/npm"
  ln -s ../lib/npm/bin/npx-cli.js "$root/usr/bin/npx"
  tar -c "$(git --exec-path)" /usr/share/git-core 2>/dev/null | tar -x -C "$root"
  cp -L --parents "$CA_FILE" "$root"
  ldd "$root"/usr/bin/* "$(git --exec-path)/git-remote-http" 2>/dev/null |
    sed -n 's|^\t[^/]*\(/[^ ]*\) (0x.*|\1|p' | sort -u | xargs -n 1 cp -L --parents -t "$root"
  echo 'root:x:0:0::/root:/bin/sh' >"$root/etc/passwd"
  tar -C "$root" -c . | engine import --change 'ENV PATH=/usr/local/bin:/usr/bin:/bin' - "$IMAGE" >&2
  rm -rf "$root"
}

start() {
  command -v dockerd >/dev/null || fail 'dockerd is not installed. On Debian it is in the docker.io package.'
  if engine_gone; then
    rm -f "$dir/docker.pid"
    # With no bridge and no firewall rules, it leaves the machine's network as it is.
    setsid dockerd --host "unix://$dir/docker.sock" --data-root "$dir/data" --exec-root "$dir/exec" \
      --pidfile "$dir/docker.pid" --iptables=false --ip-forward=false --ip-masq=false --bridge=none \
      </dev/null >"$dir/docker.log" 2>&1 &
  fi
  within_a_minute engine info || fail "The engine did not start. See $dir/docker.log."
  engine image inspect "$IMAGE" >/dev/null 2>&1 || make_image
  echo "export NIGHTJAR_TEST_DOCKER_HOST='unix://$dir/docker.sock'"
  echo "export NIGHTJAR_TEST_IMAGE='$IMAGE'"
}

stop() {
  engine_runs || return 0
  kill "$pid"
  within_a_minute engine_gone || fail "The engine (pid $pid) did not stop."
}

case "$#:${1-}" in
  2:start | 2:stop)
    mkdir -p "$2"
    dir=$(cd "$2" && pwd)
    "$1"
    ;;
  *) fail "Usage: $0 start|stop DIR" ;;
esac
