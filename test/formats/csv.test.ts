import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { describePlaces } from '../../src/core/formats/bad-rows.js';
import { inspect, readBatches } from '../../src/core/formats/formats.js';
import { Random, seeds } from '../support/random.js';
import { fileOf, readRows, written } from './files.js';

const read = (text, options = {}, name = 'a.csv') => readRows(fileOf(name, text), options);

describe('a file as people save it', () => {
  const rows = [
    { id: '1', name: 'Ann', paid: '2,5' },
    { id: '2', name: 'Bö "B"', paid: '' },
  ];
  const clean = 'id,name,paid\n1,Ann,"2,5"\n2,"Bö ""B""",\n';
  const semicolons = 'id;name;paid\n1;Ann;2,5\n2;"Bö ""B""";\n';

  test.for(
    Object.entries({
      clean,
      'no last line end': clean.trimEnd(),
      CRLF: clean.replaceAll('\n', '\r\n'),
      CR: clean.replaceAll('\n', '\r'),
      'byte-order mark': `\ufeff${clean}`,
      'UTF-16 with tabs': Buffer.from(`\ufeff${semicolons.replaceAll(';', '\t')}`, 'utf16le'),
      'gzip under a plain name': gzipSync(clean),
      semicolons,
      pipes: semicolons.replaceAll(';', '|'),
      'a line that names the separator': `sep=;\r\n${semicolons}`,
      'blank lines': `\n${clean.replaceAll('\n', '\n\n  \n')}`,
      'a title': `Payments\n${clean}`,
      'a title and a gap': `Payments, by name\n\n${semicolons}`,
      'a padded title': `Payments,,\n,,\n${clean}`,
      'export details': `Exported,2024-01-05\nBy,Ann\n\n${clean}`,
      'notes below a gap': `${clean}\r\nSource: the ledger\r\nPage 1\r\n`,
      comments: `# one, two\n# three\n${clean}`,
      'group names': `Who,,What\n${clean}`,
      'trailing separators': clean.replaceAll('\n', ',\n'),
      'trailing separators below the header': clean.replace(/(?<!paid)\n/g, ',\n'),
      'spaces after separators': 'id, name, paid\n1, Ann, "2,5"\n2, "Bö ""B""" , \n',
      'spaces after names': clean.replace('id,name,paid', 'id ,name ,paid '),
      'a quote within a field': clean.replace('"Bö ""B"""', 'Bö "B"'),
    }),
  )('%s', async ([, text]) => {
    expect(await read(text)).toEqual(rows);
    expect(await read(text, { splitBytes: 3 })).toEqual(rows);
  });

  test('in a legacy encoding, once that is named', async () => {
    const bytes = Buffer.from('id,name\n1,ok\n2,\x80 caf\xe9\n', 'latin1');
    await expect(read(bytes)).rejects.toThrow('a.csv, line 3: the text is not UTF-8');
    expect((await read(bytes, { encoding: 'windows-1252' }))[1]).toEqual({ id: '2', name: '€ café' });
  });
});

describe('a closing row', () => {
  const body = 'region,rep,sales\nNorth,Ann,"1,200.50"\nSouth,Bo,(200.50)\nWest,Cy,$500\n';

  test.for([
    'Total,,"$1,500.00"',
    ',,\n,TOTAL:,1500\r\n,,\r\n',
    'Total sales,3,1500.01\nAverage,,500\n\nSource: the ledger\n',
    'Subtotal,,1500\nGrand Total,,1500\n',
  ])('%j is passed over, however the file is stored or split', async (footer) => {
    const rows = await read(body);
    const file = { ...fileOf('a.csv', body + footer), warn: vi.fn() };
    expect(await readRows(file)).toEqual(rows);
    expect(file.warn.mock.calls).toEqual([['a.csv: passed over the closing row of totals']]);
    expect(await read(body + footer, { splitBytes: 3 })).toEqual(rows);
    expect(await read(gzipSync(body + footer))).toEqual(rows);
  });

  test('above subtotals is refused, and they are pointed out', async () => {
    const file = { ...fileOf('a.csv', 'k,n\na,1\nb,2\nA Total,3\nc,4\nGrand Total,7\n'), warn: vi.fn() };
    await expect(readRows(file)).rejects.toThrow('looks like totals');
    expect(file.warn).toHaveBeenCalledWith(expect.stringContaining('"A Total" look like subtotals'));
  });

  test('is found wherever a window of a packed file ends', async () => {
    for (let count = 13_104; count < 13_110; count++) {
      const text = `k;n\n${'ab;1\n'.repeat(count)}Summe;${count},00\nEnde\n`;
      expect((await read(gzipSync(text))).length).toBe(count);
    }
  });

  test.for([
    ['Total,,1600\n', 'line 5: the row "Total" looks like totals'],
    [',,1500\n', 'line 5: the row has no label'],
  ])('%j is refused until an option says what it is', async ([footer, message]) => {
    await expect(read(body + footer)).rejects.toThrow(message);
    expect((await read(body + footer, { footer: true })).length).toBe(3);
    expect((await read(body + footer, { footer: false })).length).toBe(4);
  });

  test.for([
    'Total,Di,7\n',
    'Total Recall,,9000\n',
    ',,7\n',
    'Total,,1500\nEast,Di,1\nTotal,,1\n',
    'East,"x\nTotal,,1500\n",1\n',
  ])('%j is data', async (last) => {
    expect(await read(body + last)).toEqual(await read(body + last, { footer: false }));
  });

  test.for([
    'co,year,sales\nShell,2023,300\nBP,2024,200\nTotal,2025,250\n',
    'co,day,sales\nShell,2024-01-01,300\nBP,2024-01-02,200\nTotal,2024-03-01,250\n',
    'school,is_new,size\nEton,0,9\nRugby,1,8\nAll Saints,1,7\n',
    'k,n\na,0\nb,0\nc,1\n,1\n',
  ])('%j has none', async (text) => {
    expect(await read(text)).toEqual(await read(text, { footer: false }));
  });

  test('with a label that is not known is left out on request, if it adds up', async () => {
    expect(await read(`${body}Yhteensä,,1500\nEnd\n`, { footer: true })).toEqual(await read(body));
    const file = { ...fileOf('a.csv', `${body}Yhteensä,,1600\n`), warn: vi.fn() };
    expect(await readRows(file, { footer: true })).toHaveLength(4);
    expect(file.warn).toHaveBeenCalledWith(expect.stringContaining('is read as data'));
  });

  test('that may add up by chance is refused', async () => {
    await expect(read('film,rank,land\nAlien,1,US\nHeat,2,US\nTotal Recall,3,US\n')).rejects.toThrow('like totals');
  });

  test("is not looked for in a job's output, but is where every text has quotes", async () => {
    expect(await readRows(fileOf('out/part-00000.csv', 'k,n\na,1\nb,2\ntotal,3\n'))).toHaveLength(3);
    expect(await read('"k","n"\n"a",1\n"b",2\n"Total",3\n')).toHaveLength(2);
  });
});

test.for([
  ['one column keeps other separators', 'tags\na;b\nc;d\n', {}, [{ tags: 'a;b' }, { tags: 'c;d' }]],
  ['one column keeps empty rows', 'n\r\n1\r\n\r\n2\r\n', {}, [{ n: '1' }, { n: '' }, { n: '2' }]],
  ['spaces are data', 'a,b\n x , y\n', {}, [{ a: ' x ', b: ' y' }]],
  ['unless trimmed', 'a,b\n x , y\n', { trim: true }, [{ a: 'x', b: 'y' }]],
  ['an unnamed index', ',a\n0,x\n', {}, [{ column1: '0', a: 'x' }]],
  ['repeated names', 'a,a,a_2\n1,2,3\n', {}, [{ a: '1', a_2_: '2', a_2: '3' }]],
  ['years as names', 'GDP\n\nland,2023\nfi,1\n', {}, [{ land: 'fi', 2023: '1' }]],
  ['no header', '1,x\n', { header: false }, [{ column1: '1', column2: 'x' }]],
  ['given names', '1|x|\n', { header: false, names: ['n', 's'] }, [{ n: '1', s: 'x' }]],
  ['skipped lines', 'x,y\nz,w\na,b\n1,2\n', { skipLines: 2 }, [{ a: '1', b: '2' }]],
  ['only a header', 'a,b', {}, []],
  ['nothing', '', {}, []],
  ['quotes as text in TSV', 'a\tb\n"Hi" I said\t"x"\n', {}, [{ a: '"Hi" I said', b: '"x"' }]],
  ['declared names and no header', 'Ann,Oslo\n', { declared: ['name', 'city'] }, [{ name: 'Ann', city: 'Oslo' }]],
  ['declared names, one as data', 'name,Oslo\n', { declared: ['name', 'city'] }, [{ name: 'name', city: 'Oslo' }]],
  [
    'declared names in a header',
    'N,Full Name\n1,Ann\n',
    { declared: ['full_name', 'n'] },
    [{ n: '1', full_name: 'Ann' }],
  ],
  ['apostrophes that guard nothing', `a,b\n'=1,"'tis"\n`, {}, [{ a: "'=1", b: "'tis" }]],
  ['exact text', `a\n"'=1"\n`, { exactText: true }, [{ a: "'=1" }]],
])('%s', async ([, text, options, rows]) => {
  expect(await read(text, options)).toEqual(rows);
  expect(await read(text, { ...options, splitBytes: 1 })).toEqual(rows);
});

test('a column named __proto__ is a column', async () => {
  expect(Object.entries((await read('__proto__,b\n1,2\n'))[0])).toEqual([
    ['__proto__', '1'],
    ['b', '2'],
  ]);
});

test.for([
  ['a,b\n"1\n1",2\n3\n', 'line 4: the row has 1 field, but the file has 2 columns'],
  ['a,b\r\n1,2\r\n3,4,\r\n', 'line 3: the row has 3 fields'],
  ['a,b\n1,2,3\n4,5,6\n', 'line 2: the row has 3 fields'],
  ['a,b\n1,2\n"x"y,2\n', 'line 3: text follows the quote'],
  ['a,b\n1,2\n3,"cut sh', 'line 3: a quote is never closed'],
  ['a,"b\n1,2\n', 'line 1: the quotes in the header'],
  ['PK\x03\x04rest', 'a workbook'],
])('%j fails by place', async ([text, message]) => {
  for (const splitBytes of [2, 100]) {
    await expect(read(text, { splitBytes })).rejects.toMatchObject({
      code: 'MALFORMED_FILE',
      message: expect.stringContaining(message),
    });
  }
});

test('bad rows can be taken aside, as the file has them', async () => {
  const file = fileOf('a.csv.gz', gzipSync('a,b\n1,2\n"x""",2,3\n4,5\n6'));
  const bad = [];
  expect(await readRows(file, { onBadRow: (row) => bad.push(row) })).toHaveLength(2);
  expect(bad.map((row) => String(row.source))).toEqual(['"x""",2,3\n', '6']);
  const positions = bad.map((row) => row.position);
  expect(await describePlaces(file, await inspect(file), positions)).toEqual(['line 3', 'line 5']);
});

test('null and the empty string stay apart', async () => {
  const bytes = await written('csv', [{ a: null, b: '' }, { a: 'x' }]);
  expect(String(bytes)).toBe('a,b\n,""\nx,\n');
  const file = fileOf('a.csv', bytes);
  const { value: batch } = await readBatches(file, await inspect(file)).next();
  expect([batch.column('a'), batch.column('b')]).toEqual([
    [null, 'x'],
    ['', null],
  ]);
});

test('text that a spreadsheet would run is guarded, and numbers are not', async () => {
  const lines = async (texts, options = {}) =>
    String(
      await written(
        'csv',
        texts.map((text) => [text, 1]),
        { columns: [{ name: '=a' }, { name: 'b' }], ...options },
      ),
    );
  const risky = ['=1+1', '@SUM(A1)', '+cmd|x', '-2+3', '-e5', ' =1', '\t1', '＝1', "'=1", 'sep=;'];
  const harmless = ['-5', '+1.5e3', '-.5', '-12%', '-inf', '-', 'a=1', "'tis", "'-5"];
  expect(await lines(risky)).toBe(`"'=a",b\n${risky.map((text) => `"'${text}",1\n`).join('')}`);
  expect(await lines(harmless, { header: false })).toBe(harmless.map((text) => `${text},1\n`).join(''));
  expect(await lines(['=1', 'a;=1'], { exactText: true })).toBe('=a,b\n=1,1\n"a;=1",1\n');
});

test.for(seeds(4))('awkward names and fields come back as they were written (seed %i)', async (seed) => {
  const random = new Random(seed);
  const pieces = [...`'''=-+@ ;|,"\t\n1a`, 'sep='];
  const text = () => Array.from({ length: 1 + random.below(4) }, () => random.pick(pieces)).join('');
  for (let round = 0; round < 100; round++) {
    const names = Array.from({ length: 1 + random.below(3) }, text);
    const rows = Array.from({ length: 4 }, () => Object.fromEntries(names.map((name) => [name, text()])));
    const format = random.pick(['csv', 'tsv']);
    const bytes = await written(format, rows);
    expect(await readRows(fileOf(`a.${format}`, bytes)), JSON.stringify(String(bytes))).toEqual(rows);
  }
});

test.for([
  ['id,n\nx,1\n', false],
  ['name,city\nAnn,Oslo\n', false],
  ['Ann,Oslo\nBo,Rome\n', true],
  ['ann,2024\nbo,2023\n', true],
  ['apple\npear\n', true],
])('the header of %j is in doubt: %s', async ([text, isInDoubt]) => {
  expect((await inspect(fileOf('a.csv', text))).dialect.isHeaderInDoubt).toBe(isInDoubt);
});

test.for(seeds(12))('random rows come back at any split size (seed %i)', async (seed) => {
  const random = new Random(seed);
  const format = random.pick(['csv', 'tsv']);
  const pieces = ['a', 'word', '12', ',', '\t', '"', '\n', '\r\n', '\r', ' ', 'é', '😀', '\0'].slice(0, 3 + seed);
  const field = () =>
    Array.from({ length: random.below(4) }, () => random.pick(pieces))
      .join('')
      .repeat(random.chance(0.0005) ? 40_000 : 1);
  const names = ['a', 'b', 'c', 'd'].slice(0, 1 + random.below(4));
  const rows = Array.from({ length: 6000 }, () => Object.fromEntries(names.map((name) => [name, field()])));
  const file = fileOf(`a.${format}`, await written(format, rows));
  for (const splitBytes of [file.size, Math.ceil(file.size / 23)]) {
    expect(JSON.stringify(await readRows(file, { splitBytes })) === JSON.stringify(rows)).toBe(true);
  }
});

test.for(seeds(4))('malformed text too is read the same at any split size (seed %i)', async (seed) => {
  const random = new Random(seed);
  for (let round = 0; round < 25; round++) {
    const body = Array.from({ length: 50 }, () => random.pick('""",,\n\n\r  ab')).join('');
    const [whole, split] = await Promise.all(
      [1000, 1 + random.below(6)].map(async (splitBytes) => {
        const bad = [];
        const options = { separator: ',', skipLines: 0, trim: seed % 2 === 0, onBadRow: (row) => bad.push(row) };
        return [await read(`a,b\n${body}`, { ...options, splitBytes }).catch((error) => error.message), bad];
      }),
    );
    expect(split, JSON.stringify(body)).toEqual(whole);
  }
});

test('a stray quote is reported without reading the rest of a large file', async () => {
  const row = Buffer.alloc(1 << 20, '1,2\n');
  const head = Buffer.from('a,b\n1,2\n3,4\n5,6\n7,8\n9,"\n');
  const endless = {
    name: 'a.csv',
    size: 2 ** 40,
    read(target, position) {
      for (let at = 0; at < target.length; at += row.length) row.copy(target, at);
      if (position < head.length) head.copy(target, 0, position);
      return target.length;
    },
  };
  await expect(readRows(endless, { splitBytes: 2 ** 40 })).rejects.toThrow('line 6: a quote is never closed');
});

test('a field that the first rows lacked is refused, not dropped', async () => {
  const rows = [...Array(10_000).fill({ a: 1 }), { a: 1, b: 2 }];
  await expect(written('csv', rows)).rejects.toThrow('the field "b"');
});

test('stored values are written as their text', async () => {
  const columns = [
    { name: 'price', type: 'decimal', precision: 9, scale: 2 },
    { name: 'day', type: 'date' },
    { name: 'at', type: 'timestamp' },
    { name: 'raw', type: 'binary' },
    { name: 'list', type: 'json' },
  ];
  expect(String(await written('tsv', [[-5, -1, -1, Buffer.of(0x61, 0xff), [2n ** 60n]]], { columns }))).toBe(
    'price\tday\tat\traw\tlist\n-0.05\t1969-12-31\t1969-12-31T23:59:59.999999Z\ta\\xFF\t[1152921504606846976]\n',
  );
});
