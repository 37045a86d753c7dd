// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how nightjar.yaml names a variable
// No real timer is touched: PATH holds only stand-ins for systemctl, launchctl and crontab.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { XMLParser } from 'fast-xml-parser';
import { expect, test } from 'vitest';
import { startListener } from '../harness/notify/listener.ts';
import { honest, repository } from '../rig/night.ts';
import { narrowPath } from '../rig/stand-ins.ts';

const awkward = `a b%h&<$USER>'"é`;
const record = 'echo "${0##*/} $*" >> "$HOME/calls"';
const standIns = {
  systemctl: record,
  launchctl: `${record}; [ "$1" != print ] || [ -e "$HOME/loaded" ] || exit 113; : > "$HOME/loaded"`,
  crontab: `[ "$1" = -l ] || exec cat > "$HOME/crontab"; cat "$HOME/crontab" 2>/dev/null || { echo "no crontab for me" >&2; exit 1; }`,
};

/** Every path that a timer has to quote is awkward. */
function project(programs: Record<string, string> = standIns, settings = {}) {
  const repo = repository({ tasks: ['a'], settings, agent: `test "$MADE_UP_KEY" = from-the-file && ${honest}` });
  const [root, home] = [join(repo.dir, `repo ${awkward}`), join(repo.dir, `home ${awkward}`)];
  renameSync(repo.root, root);
  mkdirSync(home);
  Object.assign(repo, { root, targetRepository: root, env: { ...repo.env, HOME: home } });
  narrowPath(repo, [], programs, `bin ${awkward}`);
  const paths = (ending) =>
    readdirSync(home, { recursive: true })
      .filter((path) => path.endsWith(ending))
      .map((path) => join(home, path));
  const read = (ending) => readFileSync(paths(ending)[0], 'utf8');
  const start = ([program, ...args], env = {}) =>
    execa(program, args, { cwd: '/', env: { HOME: home, ...env }, extendEnv: false, reject: false, all: true });
  return { repo, home, paths, read, start };
}

/** A scheduled run works only within its hours. */
const [at, until] = [-1, 6].map((hours) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16));
const hoursAroundNow = ['--at', at, '--until', until];
const [hour, minute] = at.split(':').map((part) => String(Number(part)));

/** Each reads its format as the system would, and gives the command and its environment. */
const readers = {
  cron(read) {
    const [, command] = new RegExp(`^${minute} ${hour} \\* \\* \\* (.*)$`, 'm').exec(read('crontab'));
    return [['/bin/sh', '-c', command.split(/(?<!\\)%/)[0].replaceAll('\\%', '%')]];
  },
  launchd(read) {
    const { dict } = new XMLParser({ parseTagValue: false }).parse(read('.plist')).plist;
    const [variables, calendar] = dict.dict;
    expect(calendar).toEqual({ key: ['Hour', 'Minute'], integer: [hour, minute] });
    return [dict.array.string, Object.fromEntries(variables.key.map((key, index) => [key, variables.string[index]]))];
  },
  systemd(read) {
    expect(read('.timer')).toContain(`\nOnCalendar=*-*-* ${at}:00\n`);
    const words = (key) =>
      [...read('.service').matchAll(new RegExp(`^${key}(.*)`, 'gm'))]
        .flatMap(([, line]) => line.match(/"(\\.|[^"])*"/g))
        .map((word) => JSON.parse(word).replace(/%(.)/g, (_, specifier) => (specifier === '%' ? '%' : '?')));
    return [words('ExecStart=:'), Object.fromEntries(words('Environment=').map((pair) => pair.split('=')))];
  },
};

test.each(Object.keys(readers))('the command that %s gets runs a night, with keys from the env file', async (kind) => {
  const { repo, paths, read, start } = project();
  const { stderr, exitCode } = await repo.nightjar('schedule', '--kind', kind, ...hoursAroundNow);
  expect({ exitCode, stderr }).toEqual({
    exitCode: 0,
    stderr: expect.stringMatching(/Fill these in.*: MADE_UP_KEY\.$/),
  });
  expect(statSync(paths('.env')[0]).mode & 0o777).toBe(0o600);
  const written = paths('').filter((path) => statSync(path).isFile());
  expect(written.map((path) => readFileSync(path, 'utf8')).join()).not.toContain(repo.env.MADE_UP_KEY);

  writeFileSync(paths('.env')[0], 'MADE_UP_KEY=from-the-file\n');
  expect(await start(...readers[kind](read))).toMatchObject({ exitCode: 0 });
  expect(repo.story).toEqual(['a merged']);
});

test('systemd itself accepts the units', async (context) => {
  if (spawnSync('systemd-analyze', ['--version']).error) context.skip('systemd-analyze is not installed');
  const { repo, paths, read } = project();
  await repo.nightjar('schedule');
  // It takes a colon in a path for a separator, and looks for one unit beside the other.
  const copies = ['.service', '.timer'].map((ending) => {
    writeFileSync(join(repo.stage, `night${ending}`), read(ending));
    return join(repo.stage, `night${ending}`);
  });
  const { exitCode, all } = await execa('systemd-analyze', ['verify', ...copies], { reject: false, all: true });
  expect({ exitCode, complaints: all.match(/.*night.*/g), units: paths('.timer').length }).toEqual({
    exitCode: 0,
    complaints: null,
    units: 1,
  });
});

test('a scheduled run refuses changed reach, says so, and runs once it is scheduled again', async () => {
  const hook = await startListener();
  const notify = { webhook: '${HOOK}' };
  const { repo, paths, read, start } = project({ crontab: standIns.crontab }, { notify });
  const schedule = () => repo.nightjar('schedule', ...hoursAroundNow);
  expect((await schedule()).stderr).toMatch(/: MADE_UP_KEY, HOOK\.$/);
  writeFileSync(paths('.env')[0], `MADE_UP_KEY=k\nHOOK=${hook.url}\n`);

  repo.configure({ notify }, honest);
  expect((await start(...readers.cron(read))).exitCode).toBe(2);
  expect(read('.log')).toContain('since this run was scheduled: agents.scripted.');
  expect(hook.requests.map(({ body }) => body).join()).toContain('agents.scripted');
  expect(repo.story).toEqual([]);

  expect((await schedule()).stderr).toBe('');
  await start(...readers.cron(read));
  expect(repo.story).toEqual(['a merged']);
});

test('a repository has one job, whatever the kind, and the rest of the crontab stays', async () => {
  const { repo, home, paths, read } = project();
  const mine = Buffer.from('# caf\xe9\n\n0 9 * * * backup\n', 'latin1');
  writeFileSync(join(home, 'crontab'), mine);
  await repo.nightjar('schedule', '--kind', 'cron');
  await repo.nightjar('schedule', '--kind', 'cron', '--at', '22:15');
  expect(read('crontab').match(/^\d+ \d+/gm)).toEqual(['0 9', '15 22']);

  await repo.nightjar('schedule', '--kind', 'launchd');
  expect(readFileSync(join(home, 'crontab'))).toEqual(mine);
  await repo.nightjar('schedule');
  repo.write({ 'nightjar.yaml': 'broken: [' });
  expect((await repo.nightjar('schedule', '--remove')).stdout).toMatch(/^Removed the nightly run from systemd\./);
  expect(['.sh', '.plist', '.timer', '.service'].flatMap(paths)).toEqual([]);
  expect(read('calls').match(/bootstrap|bootout|daemon-reload|(en|dis)able --now/g)).toEqual([
    'bootstrap',
    'daemon-reload',
    'enable --now',
    'bootout',
    'disable --now',
  ]);
  expect((await repo.nightjar('schedule', '--remove')).stdout).toMatch(/^No nightly run/);
});

test('a variable that the run is held to is named once', async () => {
  const { repo } = project(standIns, { notify: { email: { to: '${READER}', smtp: '${SMTP_URL}' } } });
  const { stderr } = await repo.nightjar('schedule', '--kind', 'cron');
  expect(stderr).toContain('since the run holds READER to the value');
});

test('a crontab that cannot be read is not replaced', async () => {
  const crontab = '[ "$1" = -l ] || exec cat > "$HOME/crontab"; echo "Permission denied" >&2; exit 1';
  const { repo, home, paths } = project({ systemctl: 'exit 1', crontab });
  expect(await repo.nightjar('schedule')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/Permission denied/),
  });
  expect(existsSync(join(home, 'crontab'))).toBe(false);
  expect(paths('.sh')).toEqual([]);
});

test('with no timer at hand it can still print, which writes nothing', async () => {
  const { repo, paths } = project({});
  expect(await repo.nightjar('schedule')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--print') });
  expect((await repo.nightjar('schedule', '--print')).stdout).toMatch(/'--until' '07:00'.*^0 23 \* \* \* \/bin\/sh /ms);
  expect((await repo.nightjar('schedule', '--at', '25:00')).stderr).toContain('24-hour clock');
  expect(paths('')).toEqual([]);
});
