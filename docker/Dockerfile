# The image for `sandbox.kind: docker` when nightjar.yaml names none. To add your project's tools, copy this file
# and set `sandbox.dockerfile`. It is built with no context, so COPY and ADD cannot reach your files.
ARG BASE=node:24
FROM ${BASE}

# For `cli: claude` or `cli: codex`, write a version after the `=`, such as `latest`.
ARG CLAUDE_CODE_VERSION=
ARG CODEX_VERSION=
# Claude Code needs its install script, which newer releases of npm do not run unasked.
RUN if [ -n "$CLAUDE_CODE_VERSION" ]; then \
      npm install --global --ignore-scripts "@anthropic-ai/claude-code@$CLAUDE_CODE_VERSION" && \
      node "$(npm root --global)/@anthropic-ai/claude-code/install.cjs"; \
    fi && \
    if [ -n "$CODEX_VERSION" ]; then npm install --global --ignore-scripts "@openai/codex@$CODEX_VERSION"; fi

# Most commands have no network to look for updates with.
ENV NPM_CONFIG_UPDATE_NOTIFIER=false
