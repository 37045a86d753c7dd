import { shellQuote } from '../../lib/shell.ts';
import { chatGptLogin } from './chatgpt-login.ts';
import { codexReader, sessionNotes } from './codex-events.ts';
import { type Program, retries, stateFolder } from './program.ts';

const credentialName = 'NIGHTJAR_CODEX_KEY';
const officialUrls = { key: 'https://api.openai.com/v1', login: 'https://chatgpt.com/backend-api/codex' };

const settings = {
  model_provider: 'nightjar',
  check_for_update_on_startup: false,
  'analytics.enabled': false,
  // A login shell would reset PATH.
  allow_login_shell: false,
  // Their tokens would be counted in other conversations.
  'agents.enabled': false,
  'features.hooks': false,
  'features.unbounded_connection_retries': false,
  // A snapshot is a file with the environment in it.
  'features.shell_snapshot': false,
  'shell_environment_policy.exclude': [credentialName],
  // Only a provider of our own can have its retries limited.
  'model_providers.nightjar.name': 'nightjar',
  'model_providers.nightjar.env_key': credentialName,
  'model_providers.nightjar.request_max_retries': 0,
  'model_providers.nightjar.stream_max_retries': retries,
};

/**
 * Codex prints neither the class of a fault nor its usage before the end: they are in its session file.
 * This passes on that file's new notes before each event, from one process, so that no two lines mix.
 */
const relay = String.raw`
  notes() { grep -hsE ${shellQuote(`"type":"(${sessionNotes.join('|')})"`)} "$CODEX_HOME"/sessions/*/*/*/*.jsonl; }
  seen=$(notes | wc -l)
  news() {
    new=$(notes | tail -n "+$((seen + 1))")
    [ -n "$new" ] || return 0
    printf '%s\n' "$new"
    seen=$((seen + $(printf '%s\n' "$new" | wc -l)))
  }
  relay() {
    trap '' INT TERM
    while IFS= read -r event; do news; printf '%s\n' "$event"; done
    news
  }`;

export const codex: Program = {
  title: 'Codex',
  package: '@openai/codex',
  converse({ spec, credential }) {
    const login = chatGptLogin(spec, credential);
    const config = toml({
      ...settings,
      model: spec.model ?? undefined,
      'model_providers.nightjar.base_url': spec.base_url ?? officialUrls[login ? 'login' : 'key'],
      'model_providers.nightjar.http_headers.ChatGPT-Account-ID': login?.account,
    });
    const newRun = codexReader(login !== undefined);
    return ({ resume }) => {
      const flags = '--json --skip-git-repo-check --dangerously-bypass-approvals-and-sandbox';
      const script = `
        unset CODEX_API_KEY CODEX_ACCESS_TOKEN
        export CODEX_HOME=${stateFolder}/codex
        mkdir -p "$CODEX_HOME"
        printf %s ${shellQuote(config)} >"$CODEX_HOME/config.toml"
        ${relay}
        { codex exec ${resume ? `resume ${shellQuote(resume)}` : ''} ${flags} -; echo $? >"$CODEX_HOME/status"; } | relay
        exit "$(cat "$CODEX_HOME/status")"`;
      return { script, env: { [credentialName]: credential }, read: newRun() };
    };
  },
};

/** These values are spelt in TOML as they are in JSON. */
function toml(values: Record<string, string | number | boolean | string[] | undefined>): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return given.map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`).join('');
}
