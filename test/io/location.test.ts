import { expect, test } from 'vitest';
import { parseFileLocation, parseLocation } from '../../src/core/io/location.js';

const store = (path, prefix = '') => ({ kind: 'store', path, prefix });
const local = (path, prefix = '') => ({ kind: 'local', path, prefix });

test.for([
  ['/logs', 'native', store('/logs')],
  ['logs/*.gz', 'native', store('logs/*.gz')],
  ['.hidden', 'native', store('.hidden')],
  ['log-12:30.txt', 'native', store('log-12:30.txt')],
  ['./x', 'native', local('./x')],
  ['..', 'native', local('..')],
  ['./x', 'hadoop', store('./x')],
  ['../x', 'hadoop', store('../x')],
  ['file:x', 'hadoop', local('x', 'file:')],
  ['file:///x', 'hadoop', local('/x', 'file://')],
  ['FILE://localhost/x', 'native', local('/x', 'FILE://localhost')],
  ['hdfs:///x', 'local', store('/x', 'hdfs://')],
  ['/x', 'local', local('/x')],
  ['table:x', 'local', local('table:x')],
  ['table:pages', 'native', { kind: 'table', name: 'pages' }],
  ['s3://logs', 'local', { kind: 'remote', path: '/', prefix: 's3://logs' }],
  ['s3a://logs/a@b:c/*', 'native', { kind: 'remote', path: '/a@b:c/*', prefix: 's3a://logs' }],
  ['webhdfs://[::1]:9870/x', 'hadoop', { kind: 'remote', path: '/x', prefix: 'webhdfs://[::1]:9870' }],
  ['-', 'hadoop', { kind: 'stdio' }],
  ['/dev/stdout', 'local', { kind: 'stdio' }],
  ['/dev/stdout', 'native', store('/dev/stdout')],
])('%s in the %s dialect', ([text, dialect, expected]) => {
  expect(parseLocation(text, dialect)).toEqual(expected);
});

test.for([
  ['', /empty/],
  ['file:', /names nothing/],
  ['table:', /names nothing/],
  ['gs://bucket/x', /scheme gs:\/\//],
  ['file://tmp/x', /host "tmp"/],
  ['hdfs://namenode:8020/x', /cluster "namenode:8020"/],
  ['s3:///x', /no bucket/],
  ['s3://localhost:9000/bucket', /no bucket/],
  ['webhdfs://host:99999/x', /no host/],
  ['s3://key:se/cret@bucket/x', /^[^/]*must not hold credentials/],
  ['webhdfs://host/x?delegation=token', /^[^/]*must not hold credentials/],
  ['a\0b', /NUL/],
  ['-', /standard input/],
  ['table:t', /is a table/],
])('%j is refused as a file', ([text, message]) => {
  expect(() => parseFileLocation(text)).toThrow(message);
});
