#!/bin/sh
# Installs the agent programs and the MCP server that the tests run. They take 1.4 GB and are no dependencies of nightjar.
#
#   programs=$(scripts/agent-programs.sh /tmp/programs) && eval "$programs"
set -eu

PACKAGES='@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 opencode-ai@1.19.5 @qwen-code/qwen-code@0.15.10
  @google/gemini-cli@0.72.0 @modelcontextprotocol/server-everything@2026.8.31'

if [ $# -ne 1 ]; then
  echo "Usage: $0 DIR" >&2
  exit 1
fi
mkdir -p "$1"
dir=$(cd "$1" && pwd)

# shellcheck disable=SC2086
npm install --prefix "$dir" --save-exact --ignore-scripts --no-audit --no-fund $PACKAGES >&2
# These put the platform's binary in place of a stub.
node "$dir/node_modules/opencode-ai/postinstall.mjs" >&2
node "$dir/node_modules/@anthropic-ai/claude-code/install.cjs" >&2

echo "export NIGHTJAR_TEST_PROGRAMS='$dir/node_modules/.bin'"
