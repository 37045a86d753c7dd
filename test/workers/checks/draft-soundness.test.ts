import { expect, test } from 'vitest';
import { partsOfSpec } from '../../../harness/queue/spec-parts.ts';
import { addedCode } from '../../../workers/checks/drafts/added-code.ts';
import { datesNearToday } from '../../../workers/checks/drafts/dates.ts';
import { searchedBy, sourceReadBy } from '../../../workers/checks/drafts/source-reads.ts';
import { testMatcher } from '../../../workers/checks/test-files.ts';

const now = Date.UTC(2031, 4, 10, 3);
const expiry = 'A coupon has expired once its day is over.';

test.each([
  ['a.js', "assert.ok(!expired('2031-05-12'));", expiry, true],
  ['a.js', "assert.ok(!expired('2033-01-01T00:00:00Z'));", expiry, true],
  ['a.js', 'assert.ok(!expired(new Date(2031, 4, 12)));', expiry, true],
  ['a.js', "assert.ok(!expired('May 12, 2031'));", expiry, true],
  ['a.py', 'assert not expired(date(2031, 5, 10))', expiry, true],
  ['a.go', 'package a\nvar end = time.Date(2031, time.June, 1, 0, 0, 0, 0, time.UTC)', expiry, true],
  ['a.js', "assert.equal(age('2000-01-01'), 31);", 'Give the age in years.', true],
  ['a.js', "assert.equal(footer(), '© 2031');", 'Show the current year.', true],
  ['a.js', "assert.ok(expired('2020-05-12'));", expiry, false],
  ['a.js', "assert.ok(!expired('2999-01-01'));", expiry, false],
  ['a.js', "assert.ok(!expired('2031-05-12', '2031-05-11'));", expiry, false],
  ['a.js', "vi.setSystemTime(start);\nassert.ok(!expired('2031-05-12'));", expiry, false],
  ['a.js', "const now = new Date('2031-05-11');\nassert.ok(!expired('2031-05-12', now));", expiry, false],
  ['a.js', "const now = new Date();\nassert.ok(!expired('2031-05-12', now));", expiry, true],
  ['a.js', 'assert.ok(!expired(new Date(Date.now() + day)));', expiry, false],
  ['a.js', '// Written on 2031-05-10\nassert.ok(expired(0));', expiry, false],
  ['a.js', "assert.equal(weekday('2031-05-12'), 'Monday');", 'Name the day of the week.', false],
])('%s with %j, for %j, depends on the date: %s', async (path, text, spec, depends) => {
  expect(datesNearToday(await addedCode(path, '', text), spec, now).length > 0).toBe(depends);
});

const paths = ['README.md', 'package.json', 'src/a.js', 'src/a.py', 'src/a.rs', 'pkg/a.go', 'test/fixtures/in.js'];
const project = { all: new Set(paths), isTest: testMatcher() };

test.each([
  ['test/a.js', "assert.match(fs.readFileSync('src/a.js', 'utf8'), /x/);", 'src/a.js'],
  ['test/a.js', "const file = path.join(__dirname, '..', 'src', 'a.js');\nreadFileSync(file);", 'src/a.js'],
  ['test/a.js', "await readFile(new URL('../README.md', import.meta.url));", 'README.md'],
  ['test/a.js', "readFileSync(join(__dirname, '../docs/new.md'));", 'docs/new.md'],
  ['test/a.js', "readFileSync(require.resolve('../src/a.js'));", 'src/a.js'],
  ['test/a.py', 'ROOT = Path(__file__).parent.parent\nassert "x" in (ROOT / "src" / "a.py").read_text()', 'src/a.py'],
  ['test/a.py', 'with open("README.md") as f:\n    assert "x" in f.read()', 'README.md'],
  ['test/a.py', 'assert "x" in inspect.getsource(a.slug)', 'a.slug'],
  ['pkg/a_test.go', 'package a\nfunc TestA() { os.ReadFile("a.go") }', 'pkg/a.go'],
  ['tests/a.rs', 'fn a() { include_str!("../src/a.rs"); }', 'src/a.rs'],
  ['test/a.sh', 'grep -q slug src/a.js', 'src/a.js'],
  ['test/a.js', "readFileSync(join(__dirname, 'fixtures/in.js'));", undefined],
  ['test/a.js', "readFileSync(join(__dirname, '../package.json'));", undefined],
  ['test/a.js', "const dir = mkdtempSync('x');\nreadFileSync(join(dir, 'README.md'));", undefined],
  ['test/a.js', "vm.runInNewContext(readFileSync('src/a.js', 'utf8'));", undefined],
  ['test/a.py', 'open("README.md", "w").write("x")', undefined],
  ['test/a.py', 'def test_a(tmp_path):\n    (tmp_path / "README.md").read_text()', undefined],
  ['test/a.sh', 'node src/a.js | grep -q slug', undefined],
])('%s with %j reads the source of %s', async (path, text, read) => {
  expect(sourceReadBy(await addedCode(path, '', text), project)).toEqual(read ? [read] : []);
});

test('what the file did before is not the draft’s doing, and a command may search the source too', async () => {
  const earlier = "readFileSync('src/a.js');\nexpired('2031-05-12');\n";
  const code = await addedCode('test/a.js', earlier, `${earlier}test('a', a);\n`);
  expect([sourceReadBy(code, project), datesNearToday(code, expiry, now)]).toEqual([[], []]);
  expect(searchedBy('npm test && grep -q slug README.md', project)).toEqual(['README.md']);
});

const spec =
  'slug(text, max) should turn accented letters into plain ones, and collapse repeated dashes. Empty text stays empty.';

test.each([
  [['test/slug.test.js > collapses dashes in "a--b"'], ['collapse repeated dashes']],
  [
    ['TestSlug/AccentedLetter', 'test_empty'],
    ['slug(text, max) should turn accented letters into plain ones', 'Empty text stays empty'],
  ],
  [['Über'], ['slug(text, max) should turn accented letters into plain ones']],
  [['case 7'], []],
])('the failed cases %j are about %j', (failed, parts) => {
  expect(partsOfSpec(spec, failed, ['Über has an accented letter, and gives uber', 'a--b gives a-b'])).toEqual(parts);
});
