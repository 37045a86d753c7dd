#!/usr/bin/env bash
# Installs this work tree into a temporary prefix with no compiler, then uses what it installed.
# It uses the Node on PATH and needs bubblewrap. Only root can name another USER, who must be able to run that Node.
#
#   scripts/check-install.sh tarball|git [USER]
set -euo pipefail

fail() {
  echo "$1" >&2
  exit 1
}

# npm keeps the environment, which may say how to reach the registry.
installing() {
  step "$1" env "${npm_settings[@]}" CC=false CXX=false npm_config_prefix="$work/prefix" URL="file://$work/origin.git"
}

# Runs a command in an empty environment.
using() {
  step "$1" env -i
  if grep '^(node:[0-9]*) ' "$work/output"; then fail "Node printed a warning."; fi
}

# Runs a shell command as the user, through the `env` that follows it, and shows its output only if it fails.
step() {
  local command=$1
  shift
  echo "$label: ${command%%$'\n'*}"
  "$@" HOME="$work/home" TMPDIR="$work/tmp" PATH="$work/prefix/bin:$node_folder:/usr/local/bin:/usr/bin:/bin" \
    "${become[@]}" sh -ec "$command" </dev/null >"$work/output" 2>&1 || fail "$(cat "$work/output")"$'\n'"$label: failed."
}

expect() {
  grep -q -- "$1" "$work/output" || fail "$(cat "$work/output")"$'\n'"$label: expected '$1'."
}

# One commit of all that git does not ignore, so that uncommitted work is checked too.
snapshot() {
  local git=(git -C "$root" --git-dir "$work/origin.git" --work-tree . -c user.name=test -c user.email=test@example.com)
  git init --quiet --bare --initial-branch=main "$work/origin.git"
  "${git[@]}" add --all
  "${git[@]}" commit --quiet --no-gpg-sign --no-verify --message 'The work tree'
}

# The agent writes down which Node it found in the sandbox.
write_project() {
  mkdir -p "$work/project/tasks"
  cat >"$work/project/nightjar.yaml" <<'YAML'
suite: node --version
sandbox: { kind: bubblewrap }
agents:
  scripted: { command: node --version > version.txt }
YAML
  cat >"$work/project/tasks/version.yaml" <<'YAML'
spec: Write the version of Node to version.txt.
test: test -s version.txt
YAML
}

check_contents() {
  local package=$work/prefix/lib/node_modules/nightjar
  for file in docker/Dockerfile skills/nightjar/SKILL.md; do [[ -f $package/$file ]] || fail "The package lacks $file."; done
  if (cd "$package" && find . -name node_modules -prune -o -print) | grep -E '^\./dist/scripts|^\./(test|logs)|\.ts$'; then
    fail 'The package holds files that only its developers need.'
  fi
  # Most modules load on first use, so a night alone would not show that one imports what was left out.
  cd "$package"
  using "# Loading every module
    find ./dist -name '*.js' ! -path ./dist/harness/cli/main.js |
      xargs node --input-type=module -e 'for (const file of process.argv.slice(1)) await import(file)'"
}

[[ $# == [12] && $1 == @(tarball|git) ]] || fail "Usage: $0 tarball|git [USER]"
source=$1
user=${2:-$(id -un)}
root=$(cd "$(dirname "$0")/.." && pwd)
node_folder=$(dirname "$(command -v node)")
npm_settings=(npm_config_engine_strict=true npm_config_registry="$(npm config get registry --loglevel=error)")
# An optional native module then fails at once, with no download of Node's headers.
npm_settings+=(npm_config_nodedir="$(dirname "$node_folder")")
label="Node $(node --version), $source, $user"
become=()
if [[ $user == "$(id -un)" ]]; then
  npm_settings+=(npm_config_cache="$(npm config get cache --loglevel=error)")
else
  become=(setpriv --reuid "$user" --regid "$(id -g "$user")" --clear-groups)
fi

work=$(mktemp -d /tmp/nj-install.XXXXXX)
trap 'rm -rf "$work"' EXIT
mkdir "$work"/{home,tmp,prefix,download}
snapshot
write_project
[[ $source == git ]] || git clone --quiet "$work/origin.git" "$work/download"
chown -R "$user:" "$work"

cd "$work/download"
if [[ $source == git ]]; then
  installing "$(grep -m 1 '^npm install --global' "$root/README.md")"
else
  installing 'npm ci --ignore-scripts && npm pack'
  installing 'npm install --global ./nightjar-*.tgz'
fi
cd "$work"
rm -rf download origin.git
check_contents

# The package is the same from either source, and the demo is slow.
if [[ $source == tarball ]]; then
  cd "$work/home"
  using 'nightjar demo'
  expect '^Sandbox  *bubblewrap$'
fi

cd "$work/project"
using "# A project
  git init --initial-branch=main
  git config user.name test
  git config user.email test@example.com
  git add .
  git commit --message Start"
using 'nightjar run'
using 'git show main:version.txt'
expect "^$(node --version)$"
echo "$label: passed in $SECONDS s."
