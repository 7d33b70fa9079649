import assert from 'node:assert/strict';
import { plan, task } from '../plans';
import { code, FREE, inferred, pair, shown, signal } from './support';

const apart = (...headings) =>
  headings.map((heading, index) => shown(heading, `Create src/p${index}/f${index}.ts`));

describe('the signals that annotating goes by', () => {
  signal('shared files', [
    ['frees tasks with nothing in common', apart(1, 2), FREE],
    [
      'waits for the last writer of a file',
      [1, 2, 3].map((id) => shown(id, 'Modify src/a.ts')),
      'Task 2 (both write `a.ts`)',
    ],
    ['takes a folder for its files', pair('src/', 'src/a.ts'), 'Task 1 (both write `a.ts`)'],
    [
      'goes by the prose where there is no Files list',
      [shown(1, 'Edit `src/a.ts`.'), shown(2, 'Then edit src/a.ts again.')],
      'Task 1 (both name `a.ts`)',
    ],
    [
      'lets two tasks read one file',
      [shown(1, 'Create b.ts', 'Read a.ts'), shown(2, 'Create c.ts', 'Read a.ts')],
      FREE,
    ],
  ]);

  signal('imports', [
    ...[
      ['ts', 'src/db.ts', 'src/api/a.ts', "import { open } from '../db.js';"],
      ['tsx', 'src/lib/db/index.ts', 'src/a.tsx', "import open from '@/lib/db';"],
      ['js', 'lib/db.js', 'lib/a.js', "const db = require('./db');"],
      ['python', 'app/db.py', 'app/a.py', 'from app.db import connect'],
      ['rust', 'src/db.rs', 'src/a.rs', 'use crate::db::connect;'],
      ['java', 'src/com/acme/Db.java', 'src/A.java', 'import com.acme.Db;'],
      ['ruby', 'lib/db.rb', 'lib/a.rb', "require_relative './db'"],
      ['python', 'src/io/csv.py', 'src/a.py', 'from .io import csv as reader  # noqa'],
      ['python', 'app/db.py', 'app/api/a.py', 'from .. import (auth, db)'],
      ['python', 'app/db.py', 'app/a.py', 'import app.db as store'],
      ['rust', 'src/io/csv.rs', 'src/a.rs', 'use crate::io::{json, csv::Reader};'],
      ['rust', 'src/db.rs', 'src/lib.rs', 'pub mod db;'],
      ['go', 'internal/store/rows.go', 'cmd/a.go', 'import ("fmt"; "acme.dev/app/internal/store")'],
      ['php', 'app/Models/db.php', 'app/a.php', 'use App\\Models\\db;'],
      ['dart', 'lib/data/db.dart', 'lib/a.dart', "import 'package:shop/data/db.dart';"],
      ['scss', 'css/_colors.scss', 'css/a.scss', "@use './colors';"],
      ['ts', 'src/job.ts', 'src/a.ts', "import Job from './job?worker';"],
      ['ts', 'packages/cart/src/index.ts', 'web/a.ts', "import { add } from '@shop/cart';"],
      ['ts', 'theme/palette.css.ts', 'a.ts', "import { vars } from '@/theme/palette.css';"],
      ['ts', 'src/cart.svelte.ts', 'src/a.ts', "import { cart } from './cart.svelte';"],
      ['c', 'src/db.h', 'src/a.c', '#include "db.h"'],
    ].map(([language, first, second, line]) => [
      `follows ${line}`,
      pair(first, second, code(language, line)),
      `Task 1 (imports \`${first.split('/').at(-1)}\`)`,
    ]),
    [
      'tells namesakes apart by the path',
      [...pair('a/db.ts', 'b/db.ts'), task(3, 'Create a/x.ts', code('ts', "import './db';"))],
      'Task 1 (imports `db.ts`)',
    ],
    ['takes a bare name for a package', pair('zod.ts', 'a.ts', code('ts', "import 'zod';")), FREE],
  ]);

  signal('Consumes and Produces', [
    [
      'waits for the producer',
      [
        shown(1, 'Create a.ts', '**Interfaces:**\n- Produces: `parse(text: string): Tree`'),
        shown(2, 'Create b.ts', '**Interfaces:**\n- Consumes:\n  - `parse`'),
      ],
      'Task 1 (consumes `parse`)',
    ],
    [
      'frees two consumers of one thing',
      [1, 2].map((id) => shown(id, `Create f${id}.ts`, '**Consumes:** `parse`')),
      FREE,
    ],
  ]);

  const defining = (first, second) => [
    shown(1, 'Create a.x', first),
    shown(2, 'Create b.x', second),
  ];
  signal('symbols', [
    ...[
      ['ts', 'export function loadUser() {}', 'await loadUser();', 'loadUser'],
      ['python', 'class Ledger:', 'books = Ledger()', 'Ledger'],
      ['go', 'func (s *Store) FindAll() {', 'store.FindAll()', 'FindAll'],
      ['sql', 'CREATE TABLE audit_log (id int);', 'SELECT * FROM audit_log;', 'audit_log'],
      ['ts', "export { loadUser } from './old';", 'loadUser();', 'loadUser'],
    ].map(([language, definition, use, name]) => [
      `follows a use of ${definition}`,
      defining(code(language, definition), code(language, use)),
      `Task 1 (uses \`${name}\`)`,
    ]),
    [
      'follows a name that prose introduces',
      defining('Add a `retryDelay` option.', 'Sleep for `retryDelay`.'),
      'Task 1 (uses `retryDelay`)',
    ],
    ...['New class `Bucket` with `take()`.', 'Add a `Bucket` struct.'].map((words) => [
      `follows a plain word whose kind is given: ${words}`,
      defining(words, 'Uses `Bucket`.'),
      'Task 1 (uses `Bucket`)',
    ]),
    ['but not any plain word', defining('Add a `Retry` header.', 'Read `Retry`.'), FREE],
    [
      'frees a task that defines the name for itself',
      defining(code('ts', 'function makeRow() {}'), code('ts', 'function makeRow() {}')),
      FREE,
    ],
    [
      'does not take an English word for a use',
      defining(code('ts', 'export function render() {}'), 'The page should render fast.'),
      FREE,
    ],
    [
      'does not take a brand in a heading for a name',
      apart('1: Call GitHub', '2: Cache GitHub'),
      FREE,
    ],
    [
      'but does if it shows as code',
      [
        shown('1: Add RowCache', 'Create a.x', 'A `RowCache` holds rows.'),
        shown('2: Warm RowCache', 'Create b.x'),
      ],
      'Task 1 (uses `RowCache`)',
    ],
  ]);

  signal('a test and its subject', [
    [
      'puts a later test after its subject',
      pair('app/rate_limit.py', 'tests/test_rate_limit.py'),
      'Task 1 (tests `rate_limit.py`)',
    ],
    [
      'keeps an earlier test first',
      pair('test/rate-limit.test.ts', 'src/rate-limit.ts'),
      'Task 1 (is tested by `rate-limit.test.ts`)',
    ],
    ['frees a test of something else', pair('src/a.ts', 'test/b.test.ts'), FREE],
  ]);

  signal('mentions of a file', [
    ['in prose', pair('bin/go.sh', 'a.ts', 'Spawn bin/go.sh.'), 'Task 1 (mentions `go.sh`)'],
    [
      'in a command',
      pair('bin/go.sh', 'a.ts', code('bash', './bin/go.sh --fast')),
      'Task 1 (mentions `go.sh`)',
    ],
    ['not of a namesake', pair('bin/go.sh', 'a.ts', 'Spawn `tools/go.sh`.'), FREE],
  ]);

  const saying = (words) => [...apart(1, 2), shown(3, 'Create c.ts', words)];
  signal('mentions of a task', [
    ['relied on', saying('Take the rows from Task 1.'), 'Task 1 (builds on it)'],
    ['in passing', saying('See Task 2.'), 'Task 2 (mentions it)'],
    ['as a range', saying('Start after Tasks 1-2.'), 'Task 1, Task 2 (builds on it)'],
    ['in another language', saying('タスク 1 の成果物'), 'Task 1 (mentions it)'],
    ['not when denied', saying('Runs in parallel with Task 1. It does not need Task 2.'), FREE],
    ['not of a task that is missing', saying('See Task 9.'), FREE],
    [
      'by the earlier one',
      [shown(1, 'Create a.ts', 'Task 2 will call this.'), shown(2, 'Create b.ts')],
      'Task 1 (is mentioned by it)',
    ],
    ['not when disjoint', saying('Its files are disjoint from Task 1.'), FREE],
    [
      'though the work itself is parallel',
      saying('Send the rows from Task 1 as parallel batches.'),
      'Task 1 (builds on it)',
    ],
  ]);

  signal('set-up', [
    ['by its name', apart('1: Scaffold the app', 2, 3), 'Task 1 (follows set-up)'],
    ['by the id 0', apart(0, 1, 2), 'Task 0 (follows set-up)'],
    ['by a new manifest', pair('Cargo.toml', 'src/a.rs'), 'Task 1 (follows set-up)'],
    [
      'by a manifest that the first task changes',
      [shown(1, 'Modify package.json'), shown(2, 'Create src/a.ts')],
      'Task 1 (follows set-up)',
    ],
    ['by a baseline, taken first', apart('1: Record a baseline', 2), 'Task 1 (follows set-up)'],
    ['not by a later baseline', apart(1, '2: Show the baseline', 3), FREE],
  ]);

  signal('wrapping up', [
    ['a check', apart(1, 2, '3: Final verification'), 'Task 1, Task 2 (checks earlier work)'],
    ['a release', apart(1, 2, '3: Bump the version'), 'Task 1, Task 2 (wraps up earlier work)'],
    ['docs', apart(1, 2, '3: Update the README'), 'Task 1, Task 2 (documents earlier work)'],
    [
      'a checkpoint holds back the rest',
      apart(1, '2: Checkpoint', 3),
      'Task 2 (follows a checkpoint)',
    ],
    ['a way to verify a task is no check', apart(1, '2: Add b → verify: run CI'), FREE],
    ['docs do not', apart(1, '2: Update the README', 3), FREE],
    ['nor do such words early in a plan', apart('1: Add manual retries', 2, 3, 4), FREE],
    ['closing tests', apart(1, 2, '3: Integration tests'), 'Task 1, Task 2 (tests earlier work)'],
    [
      'unless they show what they test',
      [...pair('src/a.ts', 'src/b.ts'), shown('3: Unit tests', 'Test test/a.test.ts')],
      'Task 1 (tests `a.ts`)',
    ],
    [
      'which do not wait for one another',
      [
        shown(1, 'Create a.ts'),
        shown('2: Test reads', 'Test test/r.ts'),
        shown('3: Test writes', 'Test test/w.ts'),
      ],
      'Task 1 (tests earlier work)',
    ],
  ]);

  const [one, two, three] = apart(1, 2, 3);
  signal('phases', [
    [
      'by heading',
      ['## Phase 1', one, two, '## Phase 2', three],
      'Task 1, Task 2 (is in a later phase)',
    ],
    ['by id', apart('1.1', '1.2', '2.1'), 'Task 1.1, Task 1.2 (is in a later phase)'],
    [
      'not for a task that shows what it needs of that phase',
      [
        '## Phase 1',
        shown(1, 'Create a.ts'),
        '## Phase 2',
        shown(2, 'Modify a.ts'),
        shown(3, 'Create c.ts'),
        shown(4, 'Modify c.ts'),
        '## Phase 3',
        task(5, 'Modify a.ts'),
      ],
      'Task 2 (both write `a.ts`), Task 3 (order kept to be safe)',
    ],
    ['not for types', ['## Phase 1', one, '## Phase 2', shown(2, 'Create b/types.ts')], FREE],
    ['not within one', ['## Phase 1', one, two], FREE],
    ['not between tracks', ['## Track A', one, '## Track B', two], FREE],
    [
      'not for a task whose code shows what it needs',
      ['## Phase 1', one, two, '## Phase 2', shown(3, 'Modify src/p0/f0.ts')],
      'Task 1 (both write `f0.ts`)',
    ],
  ]);

  signal('wiring', [
    [
      'waits for all the work before it',
      [one, two, task('3: Wire up the app', 'Modify main.ts')],
      'Task 1, Task 2 (wires up earlier work)',
    ],
    [
      'takes in an entry point',
      [one, two, task('3: Write the entry point', 'Create main.ts')],
      'Task 1, Task 2 (wires up earlier work)',
    ],
    ['unless its code shows what it joins', apart(1, 2, '3: Wire up the app'), FREE],
  ]);

  signal('a task that names no file', [
    ['waits for all before it', [one, two, shown(3)], 'Task 1, Task 2 (order kept: files unknown)'],
    ['holds back all after it', [one, shown(2), three], 'Task 2 (order kept: files unknown)'],
    [
      'even if it says None',
      [one, shown(2, '**Files:** None')],
      'Task 1 (order kept: files unknown)',
    ],
  ]);

  signal('doubt', [
    [
      'keeps a terse task after the one above',
      [one, task('2: Show totals', 'Create ui/totals.ts')],
      'Task 1 (order kept: too little to go on)',
    ],
    [
      'gives one of a series the needs of the one above',
      [
        one,
        task('2: Add the get handler', 'Create api/get.ts', 'Use the rows from Task 1.'),
        task('3: Add the put handler', 'Create api/put.ts'),
      ],
      'Task 1 (like the task above)',
    ],
    [
      'frees a task that is described in detail',
      [one, task('2: Show totals', 'Create ui/totals.ts', 'Sum each column. '.repeat(50))],
      FREE,
    ],
    [
      'doubts a task with no Files list, even one with a link',
      [one, two, task('3: Show totals', 'Edit `src/p0/f0.ts`.')],
      'Task 1 (both name `f0.ts`), Task 2 (order kept: too little to go on)',
    ],
    [
      'does not take bare file names for one folder',
      [task('1: Store', 'Create Store.java'), task('2: Server', 'Create Server.java')],
      'Task 1 (order kept: too little to go on)',
    ],
    [
      'keeps order that costs no tier, for a task with no code',
      [one, two, task('3: Show totals', 'Modify src/p1/f1.ts')],
      'Task 1 (order kept to be safe), Task 2 (both write `f1.ts`)',
    ],
    [
      'but none that costs one',
      [one, shown(2, 'Modify src/p0/f0.ts'), three, task('4: Show totals', 'Modify src/p2/f2.ts')],
      'Task 1 (order kept to be safe), Task 3 (both write `f2.ts`)',
    ],
  ]);

  describe('with repair and verify', () => {
    const lastLine = (sections, settings) =>
      Object.values(inferred(plan(...sections), { config: `planloom: {${settings}}` })).at(-1);

    const uses = (first, second) => [
      shown(1, 'Create a.ts', code('ts', first)),
      shown(2, 'Create b.ts', code('ts', second)),
    ];

    it('drops the edges that only express doubt, and only if both are on', () => {
      for (const sections of [
        [one, task('2: Show totals', 'Create ui/totals.ts')],
        ['## Phase 1', one, '## Phase 2', two],
        [one, shown(2), three],
        apart(1, '2: Checkpoint', 3),
        apart('1: Record a baseline', 2),
        saying('See Task 2.'),
        uses('interface Job {\n  retryDelay: number;\n}', 'const wait = retryDelay;'),
        uses('export function loadUser() {}', 'load_user();'),
        uses("app.get('/api/users', list);", "fetch('/api/users');"),
        [
          shown(1, 'Create db/1.sql', code('sql', 'ALTER TABLE jobs ADD COLUMN due_on date;')),
          shown(2, 'Create a.ts', code('ts', 'show(job.due_on);')),
        ],
        [shown(1, 'Modify db.ts'), shown(2, 'Create a.ts', code('ts', "import './db';"))],
      ]) {
        assert.equal(lastLine(sections, 'repair: true, verify: npm test'), FREE);
        assert.notEqual(lastLine(sections, 'repair: true'), FREE);
        assert.notEqual(lastLine(sections, 'verify: npm test'), FREE);
      }
    });

    it('keeps evidence, and the edges whose absence verify could not notice', () => {
      for (const [sections, line] of [
        [pair('db.ts', 'a.ts', code('ts', "import './db';")), 'Task 1 (imports `db.ts`)'],
        [uses('export function loadUser() {}', 'loadUser();'), 'Task 1 (uses `loadUser`)'],
        [pair('Cargo.toml', 'src/a.rs'), 'Task 1 (follows set-up)'],
        [apart(1, '2: Final verification'), 'Task 1 (checks earlier work)'],
        [apart(1, '2: Update the README'), 'Task 1 (documents earlier work)'],
        [apart(1, '2: Bump the version'), 'Task 1 (wraps up earlier work)'],
        [[one, shown(2)], 'Task 1 (order kept: files unknown)'],
        [[one, shown(2, 'Create usage.md', 'See Task 1.')], 'Task 1 (mentions it)'],
        [[shown('1: Checkpoint', '**agent:** human'), two], 'Task 1 (follows a checkpoint)'],
      ]) {
        assert.equal(lastLine(sections, 'repair: true, verify: npm test'), line);
      }
    });
  });
});
