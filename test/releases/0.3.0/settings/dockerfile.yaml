suite: npm test
land: branch
agents:
  gpt: { provider: openai, api: responses, model: gpt }
sandbox: { kind: auto, dockerfile: nightjar.Dockerfile, network: none }
