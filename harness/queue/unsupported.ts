/** Keys, and `key: value` pairs, that are reserved for features to come. They are refused, never ignored. */
export const unsupported = {
  settings: [
    'cache',
    'workspace_suite',
    'land: branch',
    'land: pull-request',
    'redis',
    'agents.*.cli',
    'agents.*.context',
    'agents.*.seed',
    'roles',
    'sandbox.services',
    'protect',
    'ratchets',
  ],
  task: ['hidden', 'may_change', 'candidates', 'steps'],
};
