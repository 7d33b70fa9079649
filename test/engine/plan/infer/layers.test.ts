import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkPlan } from '../../../../src/engine/plan/check';
import { planContext } from '../../../../src/engine/plan/disk/context';
import { annotatePlan } from '../../../../src/engine/plan/infer/annotate';
import { check, contextOf, plan, task } from '../plans';
import { code, FREE, linesIn, pair, shown, signal } from './support';

/** Two tasks, each with a file of its own and these lines of code. */
const coded = (first, second, [a, b] = ['one/a.x', 'two/b.x']) => [
  task(1, `Modify ${a}`, code('ts', first)),
  task(2, `Modify ${b}`, code('ts', second)),
];
const run = (id, command) => shown(id, `Create f${id}.ts`, code('bash', command));

describe('inference across layers', () => {
  signal('a schema', [
    ...[
      'ALTER TABLE books ADD COLUMN shelf_no INT;',
      'CREATE TABLE books (\n  id INT,\n  shelf_no INT\n);',
      "op.add_column('books', sa.Column('shelf_no', sa.Integer()))",
      'add_column :books, :shelf_no, :integer',
      "knex.schema.alterTable('books', (t) => {\n  t.text('isbn');\n  t.integer('shelf_no');\n});",
      "export const books = pgTable('books', {\n  place: integer('shelf_no'),\n});",
      'model Book {\n  id Int @id\n  shelf_no Int\n}',
    ].map((migration) => [
      `gives a column in ${migration.slice(0, 24).split('\n')[0]}`,
      coded(migration, 'show(row.shelfNo);'),
      'Task 1 (uses the column `shelf_no`)',
    ]),
    [
      'gives a plain word beside its table',
      coded('ALTER TABLE books ADD lost BOOL;', 'if (book.lost) warn();'),
      'Task 1 (uses the column `lost`)',
    ],
    ['but not alone', coded('ALTER TABLE books ADD lost BOOL;', 'if (game.lost) warn();'), FREE],
    [
      'gives a key to an upsert',
      coded('CREATE UNIQUE INDEX one ON books (isbn);', 'INSERT INTO books ON CONFLICT (isbn)'),
      'Task 1 (relies on a key of `books`)',
    ],
    [
      'keeps its migrations in order',
      pair('db/migrations/007_a.sql', 'db/migrations/008_b.sql'),
      'Task 1 (adds a later migration)',
    ],
  ]);

  const fetching = 'await fetch(`${base}/api/books/${book.id}/holds`);';
  const called = 'Task 1 (calls `/api/books/${book.id}/holds`)';
  signal('a route', [
    ...[
      "router.post('/:id/holds', place);",
      '@bp.route("/books/<int:id>/holds")',
      'mux.HandleFunc("POST /api/books/{id}/holds", place)',
      '@PostMapping("/books/{id}/holds")',
    ].map((route) => [`comes before its caller: ${route}`, coded(route, fetching), called]),
    [
      'by its file',
      pair('app/api/books/[id]/holds/route.ts', 'a.ts', code('ts', fetching)),
      called,
    ],
    [
      'in prose',
      [shown(1, 'Create a.ts', 'Serve `GET /holds`.'), shown(2, 'Create b.ts', 'Poll `/holds`.')],
      'Task 1 (calls `/holds`)',
    ],
    ['not before a longer one', coded("app.get('/api/books', list);", fetching), FREE],
    ['and two callers are free', coded(fetching, fetching), FREE],
  ]);

  signal('a name', [
    ...[
      'interface Book {\n  shelfNo?: number;\n}',
      'type Book struct {\n\tShelfNo int\n}',
      'class Book(Model):\n    shelf_no: int\n',
    ].map((type) => [
      `of a field in ${type.split('\n')[0]}`,
      coded(type, 'show(item.shelfNo);'),
      'Task 1 (uses `shelfNo`)',
    ]),
    ['in another case', coded('def late_fee():', 'lateFee();'), 'Task 1 (uses `lateFee`)'],
  ]);

  signal('a removal', [
    [
      'follows the last use of a name',
      [
        shown(1, 'Modify a.ts', 'Stop calling `oldSearch`.'),
        shown(2, 'Modify b.ts', 'Remove `oldSearch`.'),
      ],
      'Task 1 (removes `oldSearch`)',
    ],
    [
      'of a file',
      [shown(1, 'Modify a.ts', code('diff', "-import './old';")), shown(2, 'Delete old.ts')],
      'Task 1 (removes `old.ts`)',
    ],
    [
      'of a column',
      coded('// No longer reads shelf_no.', 'ALTER TABLE books DROP COLUMN shelf_no;'),
      'Task 1 (removes `shelf_no`)',
    ],
    ['and nothing else', [shown(1, 'Modify a.ts'), shown(2, 'Delete old.ts')], FREE],
  ]);

  signal('an install command', [
    ...[
      ['npm install -D left', 'cd web && pnpm --filter web add right', 'package.json'],
      ['uv add left', 'uv remove right', 'pyproject.toml'],
      ['cargo add left', 'cargo add right', 'Cargo.toml'],
      ['go get acme.dev/left', 'go get acme.dev/right', 'go.mod'],
    ].map(([first, second, manifest]) => [
      `writes ${manifest}`,
      [run(1, first), run(2, second)],
      `Task 1 (both write \`${manifest}\`)`,
    ]),
    [
      'takes turns with an edit of the manifest',
      [shown(1, 'Modify package.json'), run(2, 'yarn add left')],
      'Task 1 (both write `package.json`)',
    ],
    [
      'comes before an import of its package',
      [run(1, 'npm i @acme/left@2'), shown(2, 'Create b.ts', code('ts', "import '@acme/left/x';"))],
      'Task 1 (imports `@acme/left`)',
    ],
    ['not with no package', [run(1, 'npm install'), run(2, 'npm install --silent')], FREE],
    ['not a global one', [run(1, 'npm i -g left'), run(2, 'npm i right')], FREE],
    ['not across languages', [run(1, 'npm i left'), run(2, 'uv add right')], FREE],
  ]);

  it('warns of two installs that would run side by side', () => {
    const text = plan(...[1, 2].map((id) => `${run(id, `npm i p${id}`)}\n\n**depends_on:** none`));
    assert.deepEqual(
      checkPlan(text, contextOf()).diagnostics.map(({ message }) => message),
      [
        'Task 2 rewrites the same lockfile as Task 1, but would run beside it. Add Task 1 to its depends_on.',
      ],
    );
  });
});

describe('inference in a repository', () => {
  const edits = [shown(1, 'Modify src/api.ts'), shown(2, 'Delete src/db.ts')];
  const fees = coded('export function lateFee() {}', 'lateFee();');
  signal('what is there already', [
    ['a name is none', fees, FREE, { 'one/a.x': 'export function lateFee() {}' }],
    ['but a new one is', fees, 'Task 1 (uses `lateFee`)', { 'one/a.x': 'const other = 1;' }],
    [
      "a bundler's alias is followed",
      pair('web/src/widgets/card.tsx', 'web/src/a.tsx', code('ts', "import '~ui/card';")),
      'Task 1 (imports `card.tsx`)',
      {
        'web/tsconfig.json':
          '{ // ours\n "compilerOptions": { "paths": { "~ui/*": ["./src/widgets/*"] } } }',
      },
    ],
    [
      'a removal follows a use that only the disk shows',
      edits,
      'Task 1 (removes `db.ts`)',
      { 'src/db.ts': '', 'src/api.ts': "import './db';" },
    ],
  ]);

  it('reads the files on disk, and again once they change', () => {
    const root = mkdtempSync(join(tmpdir(), 'planloom-infer-'));
    const line = () =>
      linesIn(annotatePlan(plan(...edits), planContext(join(root, 'p.md')).context).text)[2];
    try {
      mkdirSync(join(root, 'src'));
      for (const path of ['.git', 'src/db.ts', 'src/api.ts']) writeFileSync(join(root, path), '');
      assert.equal(line(), FREE);
      writeFileSync(join(root, 'src/api.ts'), "import './db';");
      assert.equal(line(), 'Task 1 (removes `db.ts`)');
    } finally {
      rmSync(root, { recursive: true });
    }
  });

  const missing = (...tasks) =>
    check(plan(...tasks), { disk: ['app/models/book.rb'] }).marks.filter((mark) =>
      mark.startsWith('missing-file'),
    );

  it('does not miss what a generator makes', () => {
    const later = task(2, 'Modify vite.config.ts', 'Modify web/src/App.tsx');
    assert.deepEqual(missing(task(1, 'Run `npm create vite`.'), later), []);
    assert.deepEqual(
      missing(run(1, 'rails g model LateFee'), task(2, 'Modify app/models/late_fee.rb')),
      [],
    );
  });

  it('still misses a slip in a folder that exists, and a file needed before the generator runs', () => {
    assert.equal(missing(run(1, 'cargo new tool'), task(2, 'Modify app/models/bok.rb')).length, 1);
    assert.equal(missing(task(1, 'Modify tool/Cargo.toml'), run(2, 'cargo new tool')).length, 1);
  });
});
