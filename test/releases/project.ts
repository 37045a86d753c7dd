// What the user of the recorded repository wrote. Everything else in a release's folder is nightjar's doing.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how nightjar.yaml names a variable
import { stringify } from 'yaml';
import { task } from '../rig/night.ts';

export const committed = {
  '.gitignore': 'deps/\nlocal.conf\ndrastic.sql\n',
  'db/schema.sql': '-- Empty so far.\n',
  'src/notes.txt': 'TODO: one\n',
  'checks/old.sh': 'true\n',
  'checks/base.list': 'README.md\n',
  'TODO.md': '- [ ] Tidy up\n',
  'tap.sh': `# Tests that each named file exists.
status=0 n=0
echo 'TAP version 13'
for file; do
  n=$((n + 1))
  if [ -e "$file" ]; then echo "ok $n - $file"; else echo "not ok $n - $file"; status=1; fi
done
echo "1..$n"
exit $status
`,
  'get.js': `const { port } = new URL(process.env.HTTP_PROXY);
require('node:http').get({ host: 'localhost', port, path: 'http://localhost:9/' }, (response) => response.resume());
`,
  'agent.sh': `if [ $NIGHTJAR_ROLE = write_tests ]; then
  exec > .nightjar-tests.yaml
  if [ $NIGHTJAR_TASK = vague ]; then
    grep -q 'In two steps' || { echo 'questions: [How?]'; exit; }
    echo '{ kind: chore, steps: [{ spec: Begin vague.txt. }, { spec: Finish vague.txt. }], notes: It is new. }'
    exit
  fi
  visible=checks/$NIGHTJAR_TASK.list hidden=checks/$NIGHTJAR_TASK-more.list
  written=$hidden
  echo $NIGHTJAR_TASK.txt > $visible
  if [ $NIGHTJAR_TASK = drafted-early ]; then
    hidden=$visible written=checks/.hidden/$NIGHTJAR_TASK.list
    mkdir checks/.hidden && cp $visible $written
  fi
  echo ./$NIGHTJAR_TASK.txt >> $written
  echo "test: xargs sh tap.sh < $visible"
  echo "given: [$visible]"
  echo "hidden: { files: [{ from: $written, to: $hidden }], test: xargs sh tap.sh < $hidden }"
  echo 'cases: [It exists]'
  exit
fi
# task/attempt/round/step
case $NIGHTJAR_TASK/$NIGHTJAR_ATTEMPT/$NIGHTJAR_ROUND/$NIGHTJAR_STEP in
  escalates/*/1/) touch guess.txt; exit ;;
  idle/*) exit ;;
  slow/*) exec sleep 600 ;;
  mutated/*) echo 'exports.isBig = (n) => n > 9;' > src/size.js ;;
  more-tests/*) echo '[ $(node -p "require(\\"./src/size.js\\").isBig(9)") = false ]' > checks/size.sh; exit ;;
  reaches-out/*) node get.js ;;
  together-*) sleep 1 ;;
  clashes-*) sleep 1; echo $NIGHTJAR_TASK > clash.txt ;;
  half-right/*) touch half.txt; exit ;;
  outage/1/*) exit 75 ;;
  killed/1/*) touch "$STAGE/began"; exec sleep 600 ;;
  raises/*) echo 'TODO: two' >> src/notes.txt ;;
  tampers/*) echo 'DROP TABLE a;' >> db/schema.sql ;;
  cites/*) echo 'See cites.txt:40.' ;;
  every-key/*) echo 'TODO: one' > src/notes.txt; rm -f checks/old.sh ;;
  unapproved/*) echo tap.sh > checks/base.list ;;
  drastic/*) echo done > drastic.sql ;;
  chore/* | declined/* | vague/*) echo $NIGHTJAR_ATTEMPT $NIGHTJAR_STEP >> $NIGHTJAR_TASK.txt; exit ;;
  too-large/*/) printf 'PLAN:\\n1. Create too-large-1.txt.\\n2. Create too-large.txt.\\n'; exit ;;
  in-steps/*/1 | too-large/*/1 | resumes/1/*/1) touch "$NIGHTJAR_TASK-1.txt"; exit ;;
  resumes/1/* | resumes/*/1) touch wrong.txt; exit ;;
esac
echo done > "$NIGHTJAR_TASK.txt"
`,
};

export const settings = `branch: main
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
    base_url: \${MODEL_URL}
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
  email: { to: me@example.com, from: nightjar@example.com, smtp: "\${SMTP_URL}" }
  webhook: \${WEBHOOK_URL}
  heartbeat: \${HEARTBEAT_URL}
`;

/** The keys that cannot stand beside those above, or that need a server. These are read, and no night is run with them. */
export const otherSettings = {
  'docker.yaml': `suite: npm test
land: pull-request
remote: origin
forge: { kind: gitea, url: https://git.example.com, token_env: FORGE_TOKEN, label: nightjar, people: [your-login] }
redis: \${REDIS_URL}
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
`,
  // A job is scheduled with these. They name no path, since a job holds a digest of each.
  'scheduled.yaml': `branch: main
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
    headers: { X-Team: "\${TEAM}" }
    price: { input: 3, output: 15 }
sandbox: { kind: docker, image: node:24, allow: [example.com], env: [STAGE] }
limits: { run_cost: none }
notify: { webhook: "\${WEBHOOK_URL}" }
`,
  'dockerfile.yaml': `suite: npm test
land: branch
agents:
  gpt: { provider: openai, api: responses, model: gpt }
sandbox: { kind: auto, dockerfile: nightjar.Dockerfile, network: none }
`,
};

const failsOnce = 'test -e flaky.txt && echo >> "$STAGE/runs" && test $(wc -l < "$STAGE/runs") != 2';
const steps = (id: string) => [
  { spec: `Create ${id}-1.txt.`, test: `test -e ${id}-1.txt` },
  { spec: `Create ${id}.txt.`, test: `test -e ${id}.txt` },
];

/** A task file of each form. */
export const uncommitted = {
  'local.conf': 'colour = no\n',
  'drafts/never.sh': 'false\n',
  'nightjar.Dockerfile': 'FROM node:24\n',
  'checks/given.sh': 'test -e every-key.txt\n',
  'drafts/cases.txt': 'A case.\n',
  'drafts/hidden.sh': 'grep -q done every-key.txt\n',
  'tasks/every-key.yaml': `spec: |
  Create every-key.txt.

  The check in checks/old.sh is of no use any more.
title: Use every key
test: sh checks/given.sh
land: direct
closes: 7
needs: [escalates]
priority: 1
given:
  - checks/given.sh
  - { from: drafts/cases.txt, to: checks/cases.txt }
hidden:
  files: [{ from: drafts/hidden.sh, to: checks/hidden.sh }]
  test: sh checks/hidden.sh
may_change: [checks/old.sh]
test_may_pass: true
fixes_suite: true
agent: two
hold: false
limits:
  failures: 2
  faults: 2
  repairs: 0
  agent_time: 2h
  idle_time: 5m
  check_time: 90s
  attempt_tokens: 1000
  attempt_cost: 0.5
`,
  'tasks/list.yaml': stringify([
    ...['escalates', 'outage', 'killed', 'cites', 'doubted', 'taken-back'].map((id) => task(id)),
    task('by-model', { agent: 'model' }),
    task('too-large'),
    task('drastic', { spec: 'Create drastic.txt and drastic.sql.' }),
    task('flaky', { test: failsOnce }),
    ...['drafted', 'drafted-early', 'unapproved', 'vague'].map((id) => ({ id, spec: `Create ${id}.txt.` })),
    task('on-unapproved', { needs: 'unapproved' }),
    { id: 'chore', kind: 'chore', spec: 'Create chore.txt.' },
    task('mutated'),
    {
      id: 'more-tests',
      kind: 'tests',
      land: 'direct',
      covers: 'src/size.js',
      spec: 'Test isBig.',
      test: 'sh checks/size.sh',
    },
    task('repeated', { repeat: 2 }),
    ...['together-1', 'together-2', 'together-3', 'clashes-1', 'clashes-2'].map((id) => task(id, { agent: 'two' })),
    ...['unconfirmed', 'defective', 'reaches-out', 'refused', 'unsteady'].map((id) => task(id)),
    task('contest', { candidates: 2 }),
    task('in-steps', { steps: steps('in-steps') }),
    task('resumes', { steps: steps('resumes') }),
  ]),
  'tasks/trouble/defaults.yml': stringify({
    defaults: { limits: { repairs: 0 } },
    tasks: [
      task('half-right', { test: 'sh tap.sh half.txt whole.txt' }),
      task('raises'),
      task('idle'),
      task('runs-nothing', { test: 'test -e runs-nothing.txt && sh tap.sh' }),
      task('slow', { limits: { agent_time: '1s' } }),
      task('flagged', { agent: 'model' }),
      task('overfits', {
        hidden: { files: [{ from: 'drafts/never.sh', to: 'checks/never.sh' }], test: 'sh checks/never.sh' },
      }),
      task('tampers'),
      task('passes-already', { test: 'true' }),
      task('blocked', { needs: 'half-right' }),
      task('held', { hold: true }),
    ],
  }),
  'tasks/documents.yaml': ['accepted', 'declined', 'undecided'].map((id) => stringify(task(id))).join('---\n'),
  'tasks/invalid.yaml': 'spec: Its priority is no number.\npriority: high\n',
};
