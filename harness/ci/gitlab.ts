// GitLab's pipeline, as it would run for a merge request.
import picomatch from 'picomatch';
import { isRecord } from '../../workers/lib/json.ts';
import type { ProjectFiles } from '../project/project-files.ts';
import { at, budget, isGlob, list, mapValues, type Table, table, text, texts, Unreadable, yamlIn } from './config.ts';
import { holds } from './expression.ts';
import type { Job, LeftOutReason } from './steps.ts';
import { firstFit, jobReasons } from './tools.ts';

const mostFiles = 150;
const mostValues = 200_000;
const reference = '!reference';

const common = { CI_COMMIT_TAG: '', CI_DEFAULT_BRANCH: 'main', CI_PROJECT_DIR: '.' };
/** A job is a gate if it runs in either of these pipelines. */
const pipelines = [
  { ...common, CI_PIPELINE_SOURCE: 'merge_request_event', CI_MERGE_REQUEST_IID: '1', CI_COMMIT_BRANCH: '' },
  { ...common, CI_PIPELINE_SOURCE: 'push', CI_COMMIT_BRANCH: 'main', CI_COMMIT_REF_NAME: 'main' },
];

function merged(base: Table, over: Table): Table {
  const both = Object.entries(over).map(([key, value]) => {
    const under = at(base, key);
    return [key, isRecord(value) && isRecord(under) ? merged(under, value) : value];
  });
  return { ...base, ...Object.fromEntries(both) };
}

export async function pipeline(files: ProjectFiles, path: string): Promise<Job[]> {
  const jobs: Job[] = [];
  const seen = new Set<string>();
  async function load(path: string): Promise<Table> {
    if (seen.add(path).size > mostFiles) throw new Unreadable();
    // The tag is lost in parsing, so it becomes the first item.
    const own = yamlIn((await files.read(path)).replace(/!reference +\[/g, `['${reference}', `));
    let all: Table = {};
    for (const entry of list(own.include)) {
      const local = (text(entry) || text(at(entry, 'local'))).replace(/^\.?\//, '');
      const paths = files.paths.filter((path) =>
        isGlob(local) ? picomatch.isMatch(path, local, { dot: true }) : path === local,
      );
      const shown = local || texts(Object.values(table(entry))).join(' ');
      if (paths.length === 0)
        jobs.push({ name: 'include', scripts: [{ text: 'include', shown, folder: '', why: 'unreadable' }] });
      for (const each of paths) if (!seen.has(each)) all = merged(all, await load(each));
    }
    return merged(all, own);
  }
  const config = await load(path);

  const spendValues = budget(mostValues);
  const spend = (depth: number): void => spendValues(depth > 20 ? Infinity : 1);
  function extended(name: string, depth = 0): Table {
    spend(depth);
    const own = table(at(config, name));
    return [...texts(own.extends).map((parent) => extended(parent, depth + 1)), own].reduce(merged);
  }
  function resolved(value: unknown, depth = 0): unknown {
    spend(depth);
    if (!Array.isArray(value)) return isRecord(value) ? mapValues(value, (inner) => resolved(inner, depth + 1)) : value;
    const [first, name = '', ...keys] = value.map(text);
    return first === reference
      ? resolved(at(extended(name), ...keys), depth + 1)
      : value.map((inner) => resolved(inner, depth + 1));
  }

  for (const name of Object.keys(config).filter((name) => !name.startsWith('.'))) {
    const job = table(
      resolved({
        before_script: config.before_script,
        services: config.services,
        ...table(config.default),
        ...extended(name),
      }),
    );
    if (!job.script) continue;
    const row = mapValues(list(at(job, 'parallel', 'matrix'))[0], (values) => texts(values)[0]);
    const variables = { ...table(config.variables), ...table(job.variables), ...row };
    const env = mapValues(variables, (value) => text(at(value, 'value') ?? value));
    // The lines share a shell.
    const lines = texts([job.before_script, job.script])
      .join('\n')
      .replace(/\$\{?CI_PROJECT_DIR\b\}?/g, '.');
    jobs.push({ name, scripts: [{ text: lines, folder: '', env, why: reasonOf(name, job, env) }] });
  }
  return jobs;
}

function reasonOf(name: string, job: Table, env: Table): LeftOutReason | undefined {
  const rules = list(job.rules ?? {}).map(table);
  const runs = pipelines.flatMap((known): Table[] => {
    const truth = (rule: Table): boolean | undefined =>
      rule.if
        ? holds(
            text(rule.if)
              .replace(/\$\{?(\w+)\}?/g, '$1')
              .replaceAll('"', "'")
              .replace(/(?<=CI_COMMIT_TAG) *=~ *\/.*?\/\w*/g, '')
              .replace(/\w+ *[=!]~ *\/.*?\/\w*/g, 'unknown'),
            { ...env, ...known },
          )
        : true;
    // A rule that cannot be weighed may let a job run, but does not stop it.
    const rule = rules.find((each) =>
      each.when === 'never' || each.when === 'manual' ? !each.changes && truth(each) : truth(each) !== false,
    );
    return rule && !/never|manual|on_failure/.test(text(rule.when ?? job.when)) ? [rule] : [];
  });
  const only = texts(at(job, 'only', 'refs') ?? job.only);
  if (job.environment || job.release) return 'release';
  if (runs.length === 0 || (only.length > 0 && only.every((ref) => /^(?:tags|schedules|web|triggers|api)$/.test(ref))))
    return 'conditional';
  if (runs.every((rule) => /^(?:true|yes)$/i.test(text(rule.allow_failure ?? job.allow_failure)))) return 'optional';
  if (/windows|macos/i.test(texts(job.tags).join(' '))) return 'other-os';
  if (job.secrets) return 'secret';
  return list(job.services).length > 0 ? 'service' : firstFit(jobReasons, `${name} ${text(job.stage)}`);
}
