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
  'GIT_SSL_CAPATH',
  'NPM_CONFIG_CAFILE',
  'npm_config_cafile',
  'YARN_HTTPS_CA_FILE_PATH',
  'BUNDLE_SSL_CA_CERT',
  'COMPOSER_CAFILE',
  'DENO_CERT',
];

/** Each makes a tool trust the system's certificates, and not only those that it came with. */
const caSwitches = ['UV_NATIVE_TLS', 'UV_SYSTEM_CERTS', 'NODE_USE_SYSTEM_CA', 'DENO_TLS_CA_STORE'];

/** Java has no variable for its certificates. This one takes their path as far as the command's shell. */
export const trustStoreVariable = 'NIGHTJAR_JAVA_TRUST_STORE';

/** The one that the user's Java options name, with its type and password. Those options may hold secrets, and stay out. */
export function javaTrustStore(): { path: string; properties: Record<string, string> } | undefined {
  const names = ['JAVA_TOOL_OPTIONS', 'JDK_JAVA_OPTIONS', 'JAVA_OPTS', 'GRADLE_OPTS', 'MAVEN_OPTS'];
  const options = names.map((name) => process.env[name] ?? '').join(' ');
  const found = options.matchAll(/-D(javax\.net\.ssl\.(?:trustStore(?:Type|Password)?|keyStore))=["']?([^\s"']+)/g);
  const {
    'javax.net.ssl.trustStore': path,
    'javax.net.ssl.keyStore': keys,
    ...properties
  }: Record<string, string> = Object.fromEntries([...found].map(([, name, value]) => [name, value]));
  return path?.startsWith('/') && path !== keys ? { path, properties } : undefined;
}

function certificateVariables(): Record<string, string> {
  const store = javaTrustStore();
  return { ...hostVariables((name) => caVariables.includes(name)), ...(store && { [trustStoreVariable]: store.path }) };
}

export function hostVariables(wanted: (name: string) => boolean): Record<string, string> {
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
  return Object.entries(certificateVariables()).map(([name, value]) => [
    name,
    value.split(':').filter((path) => path.startsWith('/')),
  ]);
}

/** What every kind passes on. PATH, HOME and the temporary folder are each kind's own business. */
export function passedVariables(spec: SandboxSpec): Record<string, string> {
  const names = [...caSwitches, ...spec.env];
  // Under an allow-list only the gateway talks to the host's proxy.
  const isProxy = (name: string): boolean => spec.network !== 'allowlist' && proxyVariable.test(name);
  return {
    CI: 'true',
    // `setup` runs again in an agent's workspace, and `uv venv` would refuse to replace its own folder.
    UV_VENV_CLEAR: '1',
    ...certificateVariables(),
    ...hostVariables((name) => names.includes(name) || localeVariable.test(name) || isProxy(name)),
  };
}
