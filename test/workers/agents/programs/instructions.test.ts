// The real programs: what the table says that each loads must be what it loads.
import { expect, test } from 'vitest';
import { needsPrograms, programNight, programs, say } from '../../../rig/programs.ts';

const acp = (command: string, api: string) => ({ cli: undefined, acp: command, api });

test.for([
  ['claude', {}, 'AGENTS.md'],
  ['codex', {}, 'CLAUDE.md'],
  ['opencode', acp('opencode acp', 'messages'), 'AGENTS.md'],
  ['qwen', acp('qwen --acp', 'chat'), 'AGENTS.md'],
] as const)(
  "%s gets the project's rules once, and hears of those in a folder",
  async ([name, agent, file], context) => {
    needsPrograms(context);
    const { requests, run } = await programNight(name, () => say('GIVE UP: no.'), {
      agent,
      files: { [file]: 'Mind the gap.\n', 'packages/web/AGENTS.md': 'Use the design tokens.\n' },
      settings: { sandbox: { kind: 'bubblewrap', network: 'allowlist', mounts: [`${programs}/..`] } },
    });
    await run();
    const sent = JSON.stringify(requests.findLast(({ body }) => name === 'codex' || body.tools?.length)?.body);
    expect(sent.match(/Mind the gap/g)).toHaveLength(1);
    expect(sent).toContain('- packages/web/AGENTS.md');
  },
);
