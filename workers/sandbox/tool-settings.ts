// Most programs go by HOME, HTTPS_PROXY and the CA variables. These do not, and each is told in its own way.

import { unescape as decode } from 'node:querystring';
import { javaTrustStore, trustStoreVariable } from './environment.ts';

export interface CommandProxy {
  http?: URL;
  https?: URL;
  /** Hosts that are reached without it, as NO_PROXY lists them. */
  direct: string[];
  /** Whether it is the only way out. */
  isGateway?: boolean;
}

export interface Surroundings {
  /** Absent for a command that needs none, or has no network. */
  proxy?: CommandProxy;
  /** The private HOME. Absent without a sandbox. */
  home?: string;
  /** The text of a file in HOME, if the user has mounted it. */
  mounted(file: string): string | undefined;
  /** The user's own variables. */
  passed: Record<string, string>;
}

interface ToolSettings {
  /** Each yields to a value from the user or the image. */
  defaults?: Record<string, string | undefined>;
  /** Variables of Java options. These go first, since the last of two wins. */
  javaOptions?: Record<string, string>;
  /** Variables that go if their value is a path. */
  noPaths?: string[];
  /** For the ssh that git runs. These go last, since the first of two wins. */
  sshOptions?: string;
  /** For a new HOME. What the user mounts takes their place. */
  files?: Record<string, string>;
}

const tools: Record<string, (surroundings: Surroundings) => ToolSettings> = {
  "Node's fetch, and Corepack": ({ proxy }) => ({ defaults: { NODE_USE_ENV_PROXY: proxy && '1' } }),
  'Yarn 2 and later': yarn,
  // It would put its store in the workspace, which is a mount of its own, and linters would read that.
  pnpm: ({ home }) => {
    const store = `${home}/.local/share/pnpm/store`;
    const files = { '.config/pnpm/rc': `store-dir=${store}\n`, '.config/pnpm/config.yaml': `storeDir: ${store}\n` };
    return home ? { files } : {};
  },
  'git over ssh': ssh,
  'Maven and mvnw': maven,
  // Maven's images name a folder in it, and older wrappers take it for arguments.
  'mvnw under Docker': () => ({ noPaths: ['MAVEN_CONFIG'] }),
  // Older wrappers pass this through `eval`.
  'Gradle and gradlew': (surroundings) => ({
    javaOptions: {
      GRADLE_OPTS: javaOptions(surroundings)
        .map((option) => `"${option}"`)
        .join(' '),
    },
  }),
};

interface Told {
  env: Record<string, string>;
  files: Record<string, string>;
  /** Goes before the command's script, since only the shell knows the image's own variables. */
  prelude: string;
}

export function toolSettings(surroundings: Surroundings): Told {
  const rows = Object.values(tools).map((tool) => tool(surroundings));
  const env: Record<string, string> = {};
  let prelude = '';
  // A value may hold a proxy's password, and every user of the machine can read a script.
  const assign = (name: string, value: string, expression: string): void => {
    env[`NIGHTJAR_${name}`] = value;
    prelude += `export ${name}="${expression}"; unset NIGHTJAR_${name}; `;
  };
  const trust = isPassed(surroundings, 'javax.net.ssl.trustStore')
    ? ''
    : `\${${trustStoreVariable}:+ -Djavax.net.ssl.trustStore=$${trustStoreVariable}}`;
  for (const { defaults = {}, javaOptions = {}, noPaths = [], sshOptions } of rows) {
    for (const name of noPaths) prelude += `case \${${name}-} in /*) unset ${name};; esac; `;
    if (sshOptions) assign('GIT_SSH_COMMAND', sshOptions, `\${GIT_SSH_COMMAND:-ssh} $NIGHTJAR_GIT_SSH_COMMAND`);
    for (const [name, value] of Object.entries(defaults))
      if (value) assign(name, value, `\${${name}-$NIGHTJAR_${name}}`);
    for (const [name, value] of Object.entries(javaOptions))
      if (value) assign(name, value, `$NIGHTJAR_${name}${trust}\${${name}:+ $${name}}`);
  }
  return { env, prelude, files: Object.assign({}, ...rows.map(({ files }) => files)) };
}

/** Not for JAVA_TOOL_OPTIONS: every JVM announces that on stderr, and those of tests would use the proxy too. */
function javaOptions(surroundings: Surroundings): string[] {
  const { proxy, home } = surroundings;
  const properties = {
    // Java takes it from the list of users, and not from HOME.
    'user.home': home,
    ...javaTrustStore()?.properties,
    ...(proxy && javaProxy(proxy)),
  };
  // These variables are split at spaces, and have no common way to quote.
  return Object.entries(properties).flatMap(([name, value]) =>
    value === undefined || /[\s"'`$\\]/.test(value) || isPassed(surroundings, name) ? [] : `-D${name}=${value}`,
  );
}

function isPassed({ passed }: Surroundings, property: string): boolean {
  return Object.entries(passed).some(([name, value]) => name.includes('JAVA_') && value.includes(`-D${property}=`));
}

function javaProxy({ http, https, direct }: CommandProxy): Record<string, string> {
  const properties: Record<string, string> = {};
  for (const [scheme, url] of Object.entries({ http, https })) {
    if (!url) continue;
    properties[`${scheme}.proxyHost`] = url.hostname;
    properties[`${scheme}.proxyPort`] = url.port || '80';
    if (!url.username) continue;
    properties[`${scheme}.proxyUser`] = decode(url.username);
    properties[`${scheme}.proxyPassword`] = decode(url.password);
    properties['jdk.http.auth.tunneling.disabledSchemes'] = '';
  }
  // Java adds the loopback to any list but an empty one.
  const others = patterns(direct.filter((host) => !/^(localhost|127\.0\.0\.1|::1)$/.test(host)));
  if (others.length > 0 || direct.length === 0) properties['http.nonProxyHosts'] = others.join('|');
  return properties;
}

function maven(surroundings: Surroundings): ToolSettings {
  const { proxy, home } = surroundings;
  // From 3.9 it ignores Java's proxy unless told otherwise. Maven 4 has another name for that.
  const switches = ['aether.connector.http.useSystemProperties', 'aether.transport.apache.useSystemProperties'];
  const more = proxy ? switches.map((name) => `-D${name}=true`) : [];
  const told = { javaOptions: { MAVEN_OPTS: [...javaOptions(surroundings), ...more].join(' ') } };
  const url = proxy?.https ?? proxy?.http;
  if (!proxy || !url?.username || !home) return told;

  // It takes a proxy's login only from its settings.
  const defaults = {
    MAVEN_PROXY_HOST: url.hostname,
    MAVEN_PROXY_USERNAME: decode(url.username),
    MAVEN_PROXY_PASSWORD: decode(url.password),
    MAVEN_PROXY_NONPROXYHOSTS: patterns(proxy.direct).join('|'),
  };
  const keys = ['host', 'username', 'password', 'nonProxyHosts'];
  const elements = keys.map((key) => `<${key}>\${env.MAVEN_PROXY_${key.toUpperCase()}}</${key}>`).join('');
  const settings = `<settings><proxies><proxy><port>${url.port || 80}</port>${elements}</proxy></proxies></settings>\n`;
  return { ...told, defaults, files: { '.m2/settings.xml': settings } };
}

/** In NO_PROXY a name covers the names below it too. */
function patterns(direct: string[]): string[] {
  const names = direct.map((entry) => entry.replace(/^\*?\.|(?<=^[^:]+):\d+$/g, ''));
  return names.flatMap((name) => (/^[\d.]+$|[:*]/.test(name) ? name : [name, `*.${name}`]));
}

/**
 * Its file in HOME yields to the project's, and can say what NO_PROXY says. Its variables can do neither, and Yarn 1 obeys
 * them too, so they are only for when the user has mounted that file.
 */
function yarn({ proxy, mounted }: Surroundings): ToolSettings {
  if (!proxy) return {};
  const own = mounted('.yarnrc.yml');
  if (own !== undefined)
    return /^https?Proxy:/m.test(own)
      ? {}
      : { defaults: { YARN_HTTP_PROXY: proxy.http?.href, YARN_HTTPS_PROXY: proxy.https?.href } };
  const networkSettings = Object.fromEntries(
    patterns(proxy.direct).map((host) => [host, { httpProxy: '', httpsProxy: '' }]),
  );
  // The file outlasts the command, and later ones may have no proxy.
  const settings = {
    httpProxy: proxy.http && `\${http_proxy:-}`,
    httpsProxy: proxy.https && `\${https_proxy:-}`,
    networkSettings,
  };
  return { files: { '.yarnrc.yml': JSON.stringify(settings, undefined, 2) } };
}

/** Joins its input and output to a host and port, by way of the gateway. Most systems that have git have perl. */
const connectScript = String.raw`use IO::Socket;
my ($host, $port) = @ARGV;
my $direct = grep { $_ eq $host } split /,/, $ENV{no_proxy};
my $peer = $direct ? "$host:$port" : $ENV{https_proxy} =~ s{^http://}{}r;
my $socket = IO::Socket::INET->new($peer) or die "$peer: $!\n";
unless ($direct) {
  syswrite $socket, "CONNECT $host:$port HTTP/1.0\r\n\r\n";
  my $head = '';
  until ($head =~ /\r\n\r\n/) { sysread $socket, $head, 1, length $head or last }
  $head =~ /^\S+ 200/ or die <$socket>;
}
my ($from, $to) = fork ? ($socket, *STDOUT) : (*STDIN, $socket);
close STDOUT if $to eq $socket;
$to->autoflush;
while (sysread $from, my $bytes, 65536) { print $to $bytes }
shutdown $socket, 1;
`;

/** The variable would take the place of GIT_SSH, and of core.sshCommand. */
function ssh({ proxy, home, passed, mounted }: Surroundings): ToolSettings {
  if (!proxy?.isGateway || passed.GIT_SSH || /sshCommand/i.test(mounted('.gitconfig') ?? '')) return {};
  const file = '.nightjar-connect.pl';
  return { sshOptions: `-o 'ProxyCommand=perl ${home}/${file} %h %p'`, files: { [file]: connectScript } };
}
