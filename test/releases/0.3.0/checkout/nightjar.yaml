branch: main
tasks: tasks
logs: logs
setup: mkdir -p deps && touch deps/library
suite: sh tap.sh deps/library $(cat checks/*.list)
lint: [test ! -e ugly.txt]
format: 'true'
update_lockfile: 'true'
known_failures: [an old test]
commit: { subject: "{id}: {title}", sign_off: true }
mutation: false
batch: 1
cache: { paths: [deps], key: [README.md] }
workers: 2
workspace_suite: true
land: direct
draw: adaptive

agents:
  one: { command: sh agent.sh, concurrency: 1 }
  two: { command: sh agent.sh, weight: 2 }
  strong: { command: sh agent.sh, weight: 0 }
  model:
    provider: openai
    api: chat
    model: scripted
    base_url: ${MODEL_URL}
    key_env: MADE_UP_KEY
    context: 32768
    seed: 1
    price: { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 }
    weight: 0
roles: { escalate: strong, review: model, advise: model, write_tests: strong }

sandbox: { kind: none, env: [STAGE], copy: [local.conf] }

limits:
  failures: 1
  faults: 3
  repairs: 1
  ci_rounds: 2
  agent_time: 45m
  idle_time: 10m
  check_time: 30m
  provider_wait: 5m
  fault_wait: 10ms
  outage: 6h
  attempt_tokens: 300000
  attempt_cost: 5
  run_cost: 50

protect: [db/**]
test_files: [checks/**]
ratchets:
  todos: grep -r TODO src | wc -l

notify:
  email: { to: me@example.com, from: nightjar@example.com, smtp: "${SMTP_URL}" }
  webhook: ${WEBHOOK_URL}
  heartbeat: ${HEARTBEAT_URL}
