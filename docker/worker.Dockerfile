# A machine for `nightjar worker`, built from a checkout of nightjar: see compose.yaml. Jobs run under bubblewrap,
# which shows them this image's programs, so add your project's tools to the last stage.
ARG BASE=node:24

FROM ${BASE} AS build
WORKDIR /opt/nightjar
COPY package.json package-lock.json tsconfig.json ./
RUN npm ci --ignore-scripts
COPY harness harness
COPY workers workers
COPY scripts scripts
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM ${BASE}
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap git && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/nightjar/package.json /opt/nightjar/
COPY --from=build /opt/nightjar/node_modules /opt/nightjar/node_modules
COPY --from=build /opt/nightjar/dist /opt/nightjar/dist
RUN install -d -o node -g node /home/node/.cache
USER node
ENTRYPOINT ["node", "/opt/nightjar/dist/harness/cli/main.js", "worker"]
