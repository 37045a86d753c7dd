import { expect, test } from 'vitest';
import { secretsIn } from '../../../../workers/checks/guards/secret-values.ts';

const random = 'f3a9c1d07be24a58b6e0c7d19f42';

test.each([
  ['export API_TOKEN=made-up-token # for tests', ['made-up-token']],
  ['DB_PASSWORD="two words #1"\r\nPORT=5432\r\n', ['two words #1']],
  ['{ "clientSecret": "made-up-secret", "author": "Some Body" }', ['made-up-secret']],
  ['smtp:\n  password: made-up-word\n', ['made-up-word']],
  ['//localhost:4873/:_authToken=made-up-token', ['made-up-token']],
  ['DATABASE_URL=postgres://me:made-up-word@localhost/app', ['made-up-word']],
  ['<server><username>me</username><password>made-up-word</password></server>', ['made-up-word']],
  ['machine example.com\n  login me\n  password made-up-word\n', ['made-up-word']],
  [`MAPS=${random}`, [random]],
  [`${random}\n`, [random]],
  ['NODE_ENV=development\nGREETING=hello-there\nPOSTGRES_PASSWORD=postgres\nKEY_FILE=config/test.pem', []],
  [`{ "commit": "${random}" }`, []],
])('in %j, the secrets are %j', async (text, secrets) => {
  expect(await secretsIn('.env', text)).toEqual(secrets);
});
