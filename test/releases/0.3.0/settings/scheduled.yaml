branch: main
suite: npm test
remote: origin
share_state: true
forge: { kind: github, url: https://git.example.com, token_env: FORGE_TOKEN, label: nightjar }
agents:
  local:
    provider: openai
    model: gpt
    base_url: https://models.example.com/v1
    key_env: MADE_UP_KEY
    headers: { X-Team: "${TEAM}" }
    price: { input: 3, output: 15 }
sandbox: { kind: docker, image: node:24, allow: [example.com], env: [STAGE] }
limits: { run_cost: none }
notify: { webhook: "${WEBHOOK_URL}" }
