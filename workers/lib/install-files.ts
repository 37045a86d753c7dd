// The files that say what is to be installed, and from where, as globs.

export const manifests = [
  '**/{package.json,pnpm-workspace.yaml,Cargo.toml,go.mod,pom.xml,*.gradle,*.gradle.kts,*.versions.toml}',
  '**/{pyproject.toml,setup.py,setup.cfg,Pipfile,requirements*.{in,txt},requirements/*.{in,txt}}',
  '**/{Gemfile,*.gemspec,composer.json,*.csproj,mix.exs,pubspec.yaml}',
];

export const lockFiles = ['**/{*.lock,*.lockb,*.lockfile,*[.-]lock.{json,yaml},npm-shrinkwrap.json,go.sum}'];

/** An installer that has such a package among its downloads does not look at the project's file again. */
export const packageArchives = ['**/*.{tgz,tar,tar.gz,whl,jar,aar,pom,gem,nupkg}'];

export const installerSettings = [
  '**/{.npmrc,.yarnrc,.yarnrc.yml,bunfig.toml,.pnpmfile.*,uv.toml,poetry.toml,pip.conf,go.work,gradle.properties}',
  '**/{.cargo/config*,.mvn/**,gradle/wrapper/*.properties,.bundle/config}',
];
