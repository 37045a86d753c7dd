import { readLines } from '../lib/files.ts';

/** Kernel settings by which distributions refuse user namespaces, and the commands that allow them. */
const refusals = [
  {
    setting: 'kernel/apparmor_restrict_unprivileged_userns',
    value: '1',
    by: 'AppArmor',
    commands: [
      "echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap",
      'sudo apparmor_parser -r /etc/apparmor.d/bwrap',
    ],
  },
  {
    setting: 'kernel/unprivileged_userns_clone',
    value: '0',
    by: 'the kernel',
    commands: ['sudo sysctl kernel.unprivileged_userns_clone=1'],
  },
  {
    setting: 'user/max_user_namespaces',
    value: '0',
    by: 'the kernel',
    commands: ['sudo sysctl user.max_user_namespaces=15000'],
  },
];

/** What to do when bubblewrap cannot start. */
export function howToAllowUserNamespaces(kernelSettings = '/proc/sys'): string {
  const found = refusals.find(({ setting, value }) => readLines(`${kernelSettings}/${setting}`)[0] === value);
  const need = 'It needs unprivileged user namespaces, which';
  if (!found)
    return `${need} containers and AppArmor often forbid. Allow them for bwrap, or set sandbox.kind to docker.`;
  return [`${need} ${found.by} forbids here. Set sandbox.kind to docker, or allow them:`, ...found.commands].join(
    '\n  ',
  );
}
