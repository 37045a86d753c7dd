import { expect, test } from 'vitest';
import { plantedFaults } from '../../../workers/checks/mutation/mutants.ts';
import { isSource } from '../../../workers/lib/source-files.ts';

test.for(['src/App.vue', 'src/Nav.svelte', 'pages/a.astro', 'lib/slug.ex', 'lib/main.dart', 'a.zig', 'a.hs', 'a.mts'])(
  '%s is source',
  (path) => expect(isSource(path)).toBe(true),
);

test.for(['a.d.ts', 'a.d.mts', 'a.min.js', 'a.json', 'README.md', 'vue', '.sh'])('%s is not source', (path) =>
  expect(isSource(path)).toBe(false),
);

const faults = (path: string, ...lines: string[]) =>
  plantedFaults(path, lines.join('\n')).map(({ line, shown }) => `${line}: ${shown}`);

test('in a component, faults are planted in the script and not in the markup or the styles', () => {
  const script = ['<script setup generic="T extends Set<string>">', 'const isBig = (a) => a > b;', '</script>'];
  expect(faults('Count.vue', '<p>Tea and cake for 2</p>', ...script, '<style>p { order: 1; }</style>')).toEqual([
    '3: const isBig = (a) => a <= b;',
    '3: const isBig = (a) => null;',
  ]);
  expect(faults('page.astro', '---', 'const sum = a + b;', '---', '<p>1 + 1</p>')).toEqual(['2: const sum = a - b;']);
});

test('a condition is negated as its language does it', () => {
  expect(faults('slug.ex', 'if empty do')).toEqual(['1: if !(empty) do']);
  expect(faults('slug.lua', 'if empty then')).toEqual(['1: if not (empty) then']);
  expect(faults('slug.py', 'if empty:')).toEqual(['1: if not (empty):']);
});
