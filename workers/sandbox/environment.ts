import type { SandboxSpec } from '../protocol/specs.ts';

const localeVariable = /^(LANG|LANGUAGE|LC_[A-Z]+|TZ)$/;
const proxyVariable = /^(https?|ftp|all|no)_proxy$/i;

/** Each names a file, or folders, of certificates to trust. */
const caVariables = [
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'NODE_EXTRA_CA_CERTS',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'REQUESTS_CA_BUNDLE',
  'PIP_CERT',
  'CARGO_HTTP_CAINFO',
  'AWS_CA_BUNDLE',
  'NIX_SSL_CERT_FILE',
  'GRPC_DEFAULT_SSL_ROOTS_FILE_PATH',
];

function hostVariables(wanted: (name: string) => boolean): Record<string, string> {
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) =>
      value !== undefined && wanted(name) ? [[name, value]] : [],
    ),
  );
}

/** The locale that every current Linux has. */
const plainLocale = 'C.UTF-8';

/** Replaces each locale that is not among those that `locale -a` listed. */
export function withKnownLocales(variables: Record<string, string>, listed: string): Record<string, string> {
  const spelling = (locale: string): string => locale.toLowerCase().replace('-', '');
  const known = new Set(['c', 'posix', '', ...listed.split('\n').map(spelling)]);
  return Object.fromEntries(
    Object.entries(variables).map(([name, value]) => [
      name,
      /^(LANG|LC_[A-Z]+)$/.test(name) && !known.has(spelling(value)) ? plainLocale : value,
    ]),
  );
}

export function proxyVariables(): Record<string, string> {
  return hostVariables((name) => proxyVariable.test(name));
}

/** Each CA variable that is set, with the absolute paths that it names. */
export function certificatePaths(): [variable: string, paths: string[]][] {
  return Object.entries(hostVariables((name) => caVariables.includes(name))).map(([name, value]) => [
    name,
    value.split(':').filter((path) => path.startsWith('/')),
  ]);
}

/** What every kind passes on. PATH, HOME and the temporary folder are each kind's own business. */
export function passedVariables(spec: SandboxSpec): Record<string, string> {
  const names = [...caVariables, ...spec.env];
  // Under an allow-list only the gateway talks to the host's proxy.
  const isProxy = (name: string): boolean => spec.network !== 'allowlist' && proxyVariable.test(name);
  return {
    CI: 'true',
    ...hostVariables((name) => names.includes(name) || localeVariable.test(name) || isProxy(name)),
  };
}
