suite: npm test
land: pull-request
remote: origin
forge: { kind: gitea, url: https://git.example.com, token_env: FORGE_TOKEN, label: nightjar, people: [your-login] }
redis: ${REDIS_URL}
agents:
  sonnet: { provider: anthropic, model: claude-sonnet-5-6, effort: high }
  claude: { cli: claude, model: opus }
  codex: { cli: codex }
  opencode: { acp: opencode acp, api: messages }
mcp:
  docs: { command: docs-server, env: [DOCS_TOKEN] }
sandbox:
  kind: docker
  image: node:24
  network: allowlist
  allow: ["*.example.com"]
  ports: [5433]
  decrypt: [secrets/**]
  docker_network: bridge
  mounts: [~/.npmrc]
  memory: 4g
  services:
    db: { image: "postgres:17", env: { POSTGRES_PASSWORD: test }, ready: pg_isready, ready_time: 1m }
ratchets:
  copies: { duplicates: [src], except: [src/generated], min_tokens: 70, renamed: true }
