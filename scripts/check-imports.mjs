// Checks the direction of imports, and that they form no cycle. Run it from the repository's root.
import { cruise, format } from 'dependency-cruiser';
import config, { layers } from '../.dependency-cruiser.mjs';

const { enhancedResolveOptions, ...options } = config.options;
const { output: result } = await cruise(
  ['harness', 'workers', 'scripts'],
  { ...options, validate: true, ruleSet: { forbidden: config.forbidden } },
  enhancedResolveOptions,
);

const sources = result.modules.map(({ source }) => source).filter((source) => /^(harness|workers)\//.test(source));
const isIn = (source, layer) => source.startsWith(`${layer}/`);
const gaps = [
  // With a TypeScript that it cannot drive, dependency-cruiser reads no module and finds no fault.
  ...layers
    .filter((layer) => !sources.some((source) => isIn(source, layer)))
    .map((layer) => `No module of ${layer} was read. Does dependency-cruiser support this TypeScript?`),
  ...sources
    .filter((source) => !layers.some((layer) => isIn(source, layer)))
    .map((source) => `${source} is in no layer. Give its folder a place in .dependency-cruiser.mjs.`),
];

const { output: report } = await format(result, { outputType: 'err' });
console.log(gaps.length > 0 && result.summary.error === 0 ? gaps.join('\n') : [report.trim(), ...gaps].join('\n'));
process.exitCode = result.summary.error > 0 || gaps.length > 0 ? 1 : 0;
