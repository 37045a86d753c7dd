// Which way imports may run. scripts/check-imports.mjs applies these rules.

/** A folder may import those below it in this list, and none above. */
export const layers = [
  'harness/cli',
  'harness/demo',
  'harness/bench',
  'harness/check',
  'harness/schedule',
  'harness/channel',
  'harness/attempt',
  'harness/run',
  'harness/share',
  'harness/land',
  'harness/redis',
  'harness/notify',
  'harness/report',
  'harness/queue',
  'harness/ci',
  'harness/project',
  'harness/tasks',
  'harness/settings',
  'harness/yaml',
  'harness/log',
  'workers/redis',
  'workers/jobs',
  'workers/checks',
  'workers/agents',
  'workers/gateway',
  'workers/models',
  'workers/sandbox',
  'workers/git',
  'workers/protocol',
  'workers/lib',
];

const within = (folders) => `^(${folders.join('|')})/`;
const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

export default {
  forbidden: [
    ...layers
      .slice(1)
      .map((layer, above) =>
        forbid('imports-run-down', { path: within([layer]) }, { path: within(layers.slice(0, above + 1)) }),
      ),
    forbid('no-cycles', {}, { circular: true }),
    forbid(
      'protocol-imports-only-zod',
      { path: '^workers/protocol/' },
      { pathNot: '^workers/(protocol|lib)/|node_modules/zod/' },
    ),
    forbid('product-never-imports-scripts', { pathNot: '^scripts/' }, { path: '^scripts/' }),
    // The reference describes the command line. Other scripts start it, as a user would.
    forbid(
      'scripts-never-import-cli',
      { path: '^scripts/', pathNot: '^scripts/reference/' },
      { path: '^harness/cli/' },
    ),
    forbid(
      'what-ships-needs-no-dev-dependency',
      { path: within(['harness', 'workers']) },
      { dependencyTypes: ['npm-dev', 'npm-no-pkg'], dependencyTypesNot: ['type-only'] },
    ),
    forbid('nothing-imports-tests', {}, { path: '^test/' }),
    // An import that leads nowhere would slip past every rule above.
    forbid('imports-resolve', {}, { couldNotResolve: true }),
  ],
  options: {
    // Type imports count too.
    tsPreCompilationDeps: true,
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
