import { expect, test } from 'vitest';
import { AWKWARD_NAMES, serve } from '../serve/server.js';
import { findProgram } from './programs.js';

test('rclone copies a tree in and out unchanged, and keeps it in step', async () => {
  findProgram('rclone');
  const { sandbox, origin, token, store } = await serve();
  for (const name of AWKWARD_NAMES.filter((name) => !name.includes('\n'))) sandbox.write(`tree/${name}/${name}`, name);
  sandbox.write('tree/deep/er/empty', '');
  Object.assign(sandbox.env, {
    RCLONE_CONFIG: sandbox.write('rclone.conf', ''),
    RCLONE_WEBDAV_URL: `${origin}/dav`,
    RCLONE_WEBDAV_VENDOR: 'owncloud',
    RCLONE_WEBDAV_PACER_MIN_SLEEP: '0',
    RCLONE_WEBDAV_USER: 'sengi',
    RCLONE_WEBDAV_PASS: (await sandbox.output('rclone obscure -', token)).trim(),
    RCLONE_CREATE_EMPTY_SRC_DIRS: 'true',
    RCLONE_RETRIES: '1',
  });
  await sandbox.output(`set -e
    mkdir tree/hollow; head -c 20000000 /dev/urandom > tree/big; touch -d @1000000000 tree/big
    rclone copy tree :webdav:in
    rclone copy :webdav:in back --multi-thread-cutoff 1M --multi-thread-chunk-size 4M
    diff -r tree back; test $(stat -c %Y back/big) = 1000000000
    sengi dfs get /in got; diff -r tree got

    rm -r tree/deep; echo changed > tree/big
    rclone sync tree :webdav:in
    rclone moveto :webdav:in :webdav:moved/here
    rclone touch --timestamp 2001-01-01T00:00:00 :webdav:moved/here/big
    sengi dfs get /moved/here synced; diff -r tree synced`);
  expect(store.stat('/in')).toBeUndefined();
  expect(store.stat('/moved/here/big')!.modifiedMs).toBe(Date.UTC(2001, 0));
  expect(JSON.parse(await sandbox.output('rclone about --json :webdav:')).free).toBeGreaterThan(0);
});
