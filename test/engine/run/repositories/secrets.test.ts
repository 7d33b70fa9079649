import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hider } from '../../../../src/engine/base/secrets';
import { Secrets } from '../../../../src/engine/run/context/secrets';
import { steer } from '../../../../src/engine/run/operations/steer';
import { scratchFolder, writeFiles } from '../../../support/repo';
import { assertSucceeded, engineProject, planOf, task, taskOf } from '../support';
import { addHook, addSubmodule, allWritten, firstThen, linesIn, withEnv } from './support';

const [API_KEY, PASSWORD, HOST, SHELL_TOKEN] = [
  'sk-from-dot-env',
  'open_sesame',
  'db.internal.invalid',
  'token-from-the-shell',
];
const DOT_ENV = `API_KEY=${API_KEY}\nDATABASE_URL="postgres://app:${PASSWORD}@db/app"\nHOST=${HOST}\n`;

function projectWithSecrets(plan, planloom = {}, files = {}) {
  const project = engineProject(plan, {
    config: { planloom: { worktrees: { include: ['.env'] }, ...planloom } },
    files: { '.gitignore': '.env\nnode_modules/\n', ...files },
  });
  project.write({ '.env': DOT_ENV });
  const inShell = (start) => (choices) =>
    withEnv({ DEPLOY_TOKEN: SHELL_TOKEN }, () => start(choices));
  return { ...project, run: inShell(project.run), resume: inShell(project.resume) };
}

function assertNoSecret(text) {
  for (const value of [API_KEY, PASSWORD, HOST, SHELL_TOKEN]) {
    assert.ok(!text.includes(value), `${value} was written down`);
  }
}

describe('a repository with npm dependencies, a .env, a pre-commit hook and a submodule', () => {
  it('runs a plan, and no secret reaches a commit, an event, a log or the report', async () => {
    const show = 'cat .env; echo "$DEPLOY_TOKEN"';
    const work = (id) => `${show}\nnode -p "require('greeting')" | cat - lib/lib.txt > ${id}.txt`;
    const plan = planOf(
      task(1, { sh: `${work(1)}\ngit add -f .env 1.txt\ngit commit -qm "Add one"` }),
      task(2, { needs: 'none', sh: `${work(2)}\n${firstThen('touch bad', 'rm bad')}` }),
    );
    const manifest = {
      name: 'app',
      dependencies: { greeting: 'file:vendor/greeting' },
      scripts: {
        test: `node -e "require('greeting')" && ${show} && test -s lib/lib.txt -a ! -e bad`,
      },
    };
    const project = projectWithSecrets(
      plan,
      { setup: 'npm ci --offline --no-audit', verify: 'npm test', retries: 1 },
      {
        'package.json': JSON.stringify(manifest),
        '.npmrc': 'update-notifier=false\n',
        'vendor/greeting/package.json': '{ "name": "greeting", "version": "1.0.0" }',
        'vendor/greeting/index.js': 'module.exports = "hello";',
      },
    );
    execFileSync('npm', ['install', '--package-lock-only', '--offline', '--no-audit'], {
      cwd: project.root,
    });
    addSubmodule(project, 'lib');
    addHook(project, 'pre-commit', `${show}; basename "$PWD" >> "$SIGNALS/hooked"`);
    const gitConfig = readFileSync(project.path('.git/config'), 'utf8');

    const view = await project.run();
    assertSucceeded(view);
    assert.equal(project.git('diff', '--name-only', 'main', view.branch), '1.txt\n2.txt\nplan.md');
    assert.equal(project.show('2.txt'), 'hello\nlibrary');
    assert.deepEqual(linesIn(project, 'hooked').sort(), ['1', '2', '2']);
    const written = allWritten(project, view);
    assert.match(written, /"error_message":"The verify command failed.*API_KEY=\[hidden\]/);
    assertNoSecret(written);
    assert.equal(readFileSync(project.path('.git/config'), 'utf8'), gitConfig);
    assert.equal(project.git('status', '--porcelain'), '');
  });
});

describe('a key in the work of an agent', () => {
  const COMMIT = 'git add -A; git commit -q';
  const leaks = {
    'a file': ['cp .env 1.txt', /API_KEY in \.env \(1\.txt\)/],
    'a file, from the environment': ['echo $DEPLOY_TOKEN > 1.txt', /\$DEPLOY_TOKEN \(1\.txt\)/],
    'a binary file, from a URL': [
      `{ printf '\\0'; grep -o 'open_[a-z]*' .env; } > 1.txt`,
      /DATABASE_URL in \.env \(1\.txt\)/,
    ],
    'the target of a link': ['ln -s "$DEPLOY_TOKEN" 1.txt', /\$DEPLOY_TOKEN \(1\.txt\)/],
    'a file name': ['touch 1.txt "$DEPLOY_TOKEN"', /\(a file name\)/],
    'a commit message': [
      `touch 1.txt; ${COMMIT} -m "Use $DEPLOY_TOKEN"`,
      /\(a commit message\).*git reset --soft/,
    ],
    'a commit that a later one mends': [
      `cp .env 1.txt; ${COMMIT} -m One; echo 1 > 1.txt; ${COMMIT} -m Two`,
      /\(1\.txt\).*git reset --soft/,
    ],
  };
  for (const [place, [sh, message]] of Object.entries(leaks)) {
    it(`fails the task when it is in ${place}`, async () => {
      const project = projectWithSecrets(planOf(task(1, { sh })));
      const view = await project.run();
      assert.match(taskOf(view, 1).error ?? 'It landed.', message);
      assert.deepEqual(project.subjects(), []);
      assertNoSecret(readFileSync(join(view.folder, 'events.ndjson'), 'utf8'));
      if (!sh.includes(COMMIT)) assertNoSecret(allWritten(project, view));
    });
  }

  it('fails a workstream in the shared worktree too', async () => {
    const mode = [
      '## Execution Mode\n\n```yaml\nmode: team\nworkstreams:',
      ...['a', 'b'].map((id) => `  - { id: ${id}, scope: [${id}/], isolation: in-process }`),
      '```\n',
    ];
    const sh =
      'mkdir $PLANLOOM_TASK_ID; case $PLANLOOM_TASK_ID in a) cp .env a/x;; *) touch b/x;; esac';
    const agents = { mine: { command: ['sh', '-c', sh] } };
    const planloom = { agent: 'mine', agents, keepGoing: true };
    const project = projectWithSecrets(planOf(mode.join('\n')), planloom);
    const view = await project.run();
    assert.match(taskOf(view, 'a').error ?? 'It landed.', /API_KEY in \.env \(a\/x\)/);
    assert.equal(taskOf(view, 'b').state, 'merged');
    assertNoSecret(allWritten(project, view));
  });

  it('lands as it is once the user accepts it', async () => {
    const project = projectWithSecrets(planOf(task(1, { sh: 'head -n 1 .env > 1.txt' })));
    const { run } = await project.run();
    const handle = await steer(project.root, run, [{ kind: 'accept', task: '1' }], {});
    assertSucceeded(await handle.finished);
    assert.equal(project.show('1.txt'), `API_KEY=${API_KEY}`);
  });

  it('is handed back by retries', async () => {
    const sh = firstThen('cp .env 1.txt', 'cut -d= -f1 .env > 1.txt');
    const project = projectWithSecrets(planOf(task(1, { sh })), { retries: 1 });
    const view = await project.run();
    assertSucceeded(view);
    assertNoSecret(allWritten(project, view));
  });

  it('stays as the agent wrote it in the work that is saved before the task runs again', async () => {
    const sh = firstThen('head -n 1 .env > 1.txt; echo kept > "$DEPLOY_TOKEN.txt"', 'touch 1.txt');
    const project = projectWithSecrets(planOf(task(1, { sh })));
    await project.run();
    const view = await project.resume({ retry: ['1'] });
    assertSucceeded(view);
    assert.equal(project.show('1.txt', view.savedWork[0].ref), `API_KEY=${API_KEY}`);
    assert.equal(project.show(`${SHELL_TOKEN}.txt`, view.savedWork[0].ref), 'kept');
    assertNoSecret(project.git('log', '--patch', view.branch));
    assertNoSecret(readFileSync(join(view.folder, 'events.ndjson'), 'utf8'));
  });

  it('is found when it comes from a file that was not included, and gc keeps it', async () => {
    const sh = 'cp "$STATE/../../.env.local" 1.txt';
    const project = engineProject(planOf(task(1, { sh })), { files: { '.gitignore': '.env*' } });
    project.write({ '.env.local': `API_KEY=${API_KEY}` });
    assert.match(taskOf(await project.run(), 1).error, /API_KEY in \.env\.local/);
    const { saved } = await project.discard();
    assert.equal(project.show('1.txt', saved[0].ref), `API_KEY=${API_KEY}`);
  });

  it('is none when it is a plain setting, or the repository or the plan holds it', async () => {
    const plan = planOf('We use Postgres.\n', task(1, { sh: 'cp .env 1.txt' }));
    const project = projectWithSecrets(plan, {}, { '.env.example': 'API_KEY=change-me' });
    project.write({ '.env': 'API_KEY=change-me\nDB_PASSWORD=postgres\nNODE_ENV=development\n' });
    assertSucceeded(await project.run());
  });
});

describe('a key file that Planloom copied in', () => {
  const pem = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({
    type: 'pkcs8',
    format: 'pem',
  }) as string;
  const [, line] = pem.split('\n');
  const account = JSON.stringify({ type: 'service_account', private_key: pem });

  it('is known in each common form, and its plain settings are not keys', () => {
    const TOKEN = 'q8Zr2Lw7Xc4Vb9Nm';
    for (const [name, content, value] of [
      ['key.pem', pem.replaceAll('\n', '\r\n'), line],
      ['id_ecdsa', pem, line],
      ['account.json', Buffer.from(`\uFEFF${account}`, 'utf16le'), line],
      [
        'app.json',
        `{ // mine\n"web": { "clientSecret": "swordfish", "clientId": "a1${TOKEN}", }}`,
        'swordfish',
      ],
      ['local.yml', `db:\n  host: database.invalid\n  password: ${TOKEN}\n`, TOKEN],
      ['master.key', `${TOKEN}\n`, TOKEN],
      ['cert.pem', pem.replaceAll('PRIVATE KEY', 'CERTIFICATE'), undefined],
    ] as [string, string | Buffer, string][]) {
      const folder = scratchFolder();
      writeFiles(folder, { [name]: content });
      const secrets = new Secrets();
      secrets.learn(join(folder, name));
      const keys = secrets.credentials().filter(({ label }) => label.endsWith(name));
      assert.equal(keys[0]?.value, value, name);
      if (value && value !== line) assert.equal(keys.length, 1, name);
    }
  });

  it('does not land under another name, nor reach a log', async () => {
    const sh =
      'cat account.json; cp account.json 1.txt; { head -c 16777210 /dev/zero; cat sign.p12; } > big';
    const planloom = { worktrees: { include: ['account.json', 'sign.p12'] }, retries: 0 };
    const project = projectWithSecrets(planOf(task(1, { sh })), planloom, {
      '.gitignore': '.env\naccount.json\n*.p12\n',
    });
    project.write({
      'account.json': account,
      'sign.p12': Buffer.from('ff0030820a4b020103', 'hex'),
    });
    const view = await project.run();
    assert.match(
      taskOf(view, 1).error ?? 'It landed.',
      /private_key in account\.json \(1\.txt\) and sign\.p12 \(big\)/,
    );
    assert.ok(!allWritten(project, view).includes(line));
  });
});

describe('the values of a settings file', () => {
  const learned = (name, text) => {
    const folder = join(scratchFolder(), 'bookshop');
    writeFiles(folder, { [name]: text });
    const secrets = new Secrets();
    const before = secrets.all();
    secrets.learn(join(folder, name));
    return secrets.all().filter((value) => !before.includes(value));
  };

  it('are read however they are written', () => {
    const text = [
      '\uFEFFBARE=value-1',
      "export SINGLE='value 2' # a comment",
      'SPACED = value-3  # a comment',
      'EMPTY=',
      'TICKS=`value-6`',
      'NOTED=value-7#note',
      '//registry.invalid/:_authToken=value-8',
      'HASH=value#4',
      '# COMMENTED=not-a-value',
      'PEM="-----BEGIN KEY-----\r\nvalue-5\r\n-----END KEY-----"',
      'PORT=3000',
      'PROJECT=bookshop',
    ].join('\r\n');
    const expected = ['value 2', 'value#4', 'value-1', 'value-3', 'value-5', 'value-6'];
    expected.push('value-7', 'value-7#note', 'value-8');
    assert.deepEqual(learned('.env.local', text).sort(), expected);
  });

  it('count as keys only if they open something', () => {
    const keys = {
      DB_PASSWORD: 'swordfish',
      MAPS_KEY: 'canary-4711',
      ANYTHING: 'q8Zr2Lw7Xc4Vb9Nm',
      MODEL_ACCESS: 'sk-made-up-for-a-test',
      SECRET_KEY_BASE: 'correct horse battery',
      ADMIN_PASS: 'admin-83920417',
      HOOK_URL: 'https://hooks.invalid/T0a1b2c3d4e5f6g7h8',
    };
    const settings = {
      STAGE: 'development',
      AWS_REGION: 'us-east-1',
      REDIS_URL: 'redis://localhost:6379',
      UPLOADS: './var/uploads',
      TIMEOUT_MS: '600000',
      JWT_SECRET: 'secret',
      SESSION_SECRET: 'your-secret-key-here',
      MINIO_ROOT_PASSWORD: 'minioadmin',
      GRAFANA_PASSWORD: 'grafana123',
      OPENAI_API_KEY: 'sk-xxxxxxxxxxxxxxxx',
      COPY_TOKEN: '${GITHUB_TOKEN}',
      DATABASE_URL: 'postgres://shop_user:shop_user@localhost/shop',
      API_BASE: 'http://localhost:3000',
      DB_CHARSET: 'utf8mb4',
      SETTINGS_MODULE: 'config.settings',
      TOKEN_HEADER: 'Authorization',
      PARTITION_KEY: 'tenant_id',
      LLM: 'some-model-4-5-20250929',
      TENANT_ID: '3f2b8c1e-9a4d-4e7b-8c21-5d6f7a8b9c0d',
      SIGNING_KEY: './keys/signing.pem',
      NEXT_PUBLIC_MAP_KEY: 'pk-for-every-browser',
    };
    const folder = scratchFolder();
    const lines = Object.entries({ ...keys, ...settings }).map((pair) => pair.join('='));
    writeFiles(folder, { '.env': lines.join('\n') });
    const secrets = new Secrets();
    secrets.learn(join(folder, '.env'));
    const found = secrets.credentials().filter(({ label }) => label.endsWith('.env'));
    assert.deepEqual(found.map(({ value }) => value).sort(), Object.values(keys).sort());
    for (const value of Object.values(settings)) assert.equal(secrets.hide(value), '[hidden]');
  });

  it("are joined by the environment's keys, and the passwords in its URLs", async () => {
    const env = { DEPLOY_TOKEN: SHELL_TOKEN, QUEUE: `amqp://app:${PASSWORD}@queue` };
    const secrets = await withEnv(env, () => new Secrets());
    assert.equal(secrets.hide(Object.values(env).join(' ')), '[hidden] amqp://app:[hidden]@queue');
  });

  it("are never hidden inside a path, or in the run's own names", () => {
    const values = ['claude', 'feature/plan', 'my repos', 'sk-a1b2c3d4'];
    const hide = hider(values, ['/my repos/app', 'feature/plan']);
    const paths = 'git -C "/my repos/app/.claude/x" rebase feature/plan; src/claude.ts claude-code';
    assert.equal(hide(paths), paths);
    assert.equal(
      hide('LLM=claude "a\\nclaude" ssh://claude/x /my repos/app/xsk-a1b2c3d4.txt'),
      'LLM=[hidden] "a\\n[hidden]" ssh://[hidden]/x /my repos/app/x[hidden].txt',
    );
  });

  it('are not looked for in source code', () => {
    for (const name of ['index.js', 'env.py']) assert.deepEqual(learned(name, 'a = "module"'), []);
  });
});
