import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { startJob } from '../../../src/engine/jobs/launch';
import { jobLog } from '../../../src/engine/jobs/records';
import { logTail, readJob, stopJob, watchJob } from '../../../src/engine/jobs/watch';
import { agentWork, ending, go, jobOf, nodeAgent, run, shell, WAIT_FOR_GO } from './jobs';

describe('a supervised job', () => {
  it('runs shell blocks in order, in its folder, and costs nothing', async () => {
    const { end, costUSD, job } = await run(
      shell('echo "$WORD" > a', 'cd .\r\necho two >> a\r\n'),
      {
        env: { WORD: 'one' },
      },
    );
    assert.deepEqual([end, costUSD], [{ kind: 'succeeded' }, 0]);
    assert.equal(readFileSync(join(job.cwd, 'a'), 'utf8'), 'one\ntwo\n');
  });

  it('stops at the first command that fails, and says which block it was in', async () => {
    const { end, job } = await run(
      shell('true', 'echo broken > /dev/stderr\n(exit 3)\ntouch later', 'touch last'),
    );
    const message = 'Code block 2 exited with code 3: broken';
    assert.deepEqual(end, { kind: 'failed', cause: 'crash', message });
    assert.deepEqual(readdirSync(job.cwd), []);
  });

  it('runs a bash block in bash', async () => {
    const scripts = [{ language: 'bash', code: 'words=(a b); echo "${words[1]}"' }];
    assert.equal((await run(agentWork('shell', { scripts }))).log, 'b\n');
  });

  it('runs a command line in the shell', async () => {
    const { end, job } = await run({ kind: 'command-line', line: 'echo first&& exit 4' });
    assert.equal(end.message, 'The command exited with code 4.');
    assert.match(logTail(job.folder), /^first\n/);
  });

  it('gives a command its prompt on stdin, and leaves its cost unknown', async () => {
    const prompt = `"; $(touch x) é\n${'long '.repeat(10_000)}end`;
    const { answer, costUSD } = await run(
      nodeAgent('process.stdin.pipe(process.stdout)', { prompt }),
    );
    assert.deepEqual([answer, costUSD], [prompt, null]);
  });

  it('takes the last valid cost line, even one with no line end', async () => {
    const lines = ['{"cost_usd": 0.1}', '{"cost_usd": "9"}', '{"cost_usd": -1}', '{"cost_usd": 9'];
    const output = JSON.stringify([...lines, '{"cost_usd": 0.25}'].join('\r\n'));
    const { end, costUSD } = await run(nodeAgent(`process.stdout.write(${output})`), {
      capUSD: 0.25,
    });
    assert.deepEqual([end.kind, costUSD], ['succeeded', 0.25]);
  });

  it('takes the last closing report that stands as a line of its own', async () => {
    const lines = [
      '{"task_status":"done"}',
      '{"task_status":"question","message":"Why?","cost_usd":2}',
      'Print {"task_status":"blocked"} if you are.',
    ];
    const { report, costUSD } = await run(
      nodeAgent(`console.log(${JSON.stringify(lines.join('\n'))})`),
    );
    assert.deepEqual([report.task_status, report.message, costUSD], ['question', 'Why?', 2]);
  });

  it('fails with the cause when its program or folder is missing', async () => {
    const absent = await run(agentWork('mine', { settings: { command: ['no-such-agent'] } }));
    assert.match(absent.end.message, /could not start: "no-such-agent" was not found/);
    const homeless = await run(shell('true'), { cwd: join(absent.job.cwd, 'gone') });
    assert.match(homeless.end.message, /gone does not exist/);
  });

  it('reports progress while it runs, to any number of watchers', async () => {
    const job = jobOf(shell(`echo '{"cost_usd": 0.5}'; echo working; ${WAIT_FOR_GO}`));
    await startJob(job);
    const leave = new AbortController();
    const seen = await watchJob(
      job.folder,
      ({ activity }) => activity && leave.abort(),
      leave.signal,
    );
    assert.deepEqual(seen, { state: 'running', costUSD: 0.5, activity: 'working' });
    go(job);
    for (const { end } of await Promise.all([ending(job), ending(job)])) {
      assert.equal(end.kind, 'succeeded');
    }
  });

  it('is lost if it never started, and stopping it then does nothing', async () => {
    const { folder } = jobOf(shell());
    await stopJob(folder);
    assert.deepEqual(readJob(folder), { state: 'lost', costUSD: null, activity: null });
    assert.equal(logTail(folder), '');
  });

  it('refuses a folder that holds another job', async () => {
    const { job } = await run(shell('true'));
    await assert.rejects(startJob(job), /already holds a job/);
  });

  it('writes no control code to its log, and only the last state of a progress bar', async () => {
    const { log } = await run(shell(String.raw`printf '\033[31mred\033[0m\a\r\n10%%\r100%%\n'`));
    assert.equal(log, 'red\n100%\n');
  });

  it('keeps the start and end of endless output', async () => {
    const { job } = await run(
      nodeAgent(`for (let i = 0; i < 40000; i++) console.log(String(i).padEnd(999, '.'))`),
    );
    assert.ok(statSync(jobLog(job.folder)).size < 21_000_000);
    assert.match(logTail(job.folder), /^\d+\.+\n[^]*39999\.+$/);
  });

  describe('environment', () => {
    const added = {
      ELECTRON_RUN_AS_NODE: '1',
      GIT_INDEX_FILE: '/elsewhere/index',
      TEST_PLAIN: 'plain-value-of-the-engine',
      TEST_API_KEY: 'dummy-key-of-the-engine',
    };
    const before = { ...process.env };
    beforeEach(() => Object.assign(process.env, added));
    afterEach(() => {
      for (const name of Object.keys(added)) {
        if (name in before) process.env[name] = before[name];
        else delete process.env[name];
      }
    });

    it('is inherited, but for what would mislead Node or git', async () => {
      const { log } = await run(shell('echo "$ELECTRON_RUN_AS_NODE$GIT_INDEX_FILE$TEST_PLAIN"'));
      assert.equal(log, `${added.TEST_PLAIN}\n`);
    });

    it('reaches no file, and keys stay hidden even when printed', async () => {
      const { job, end } = await run(shell('echo "$TEST_API_KEY $FROM_FILE" >&2; exit 1'), {
        env: { FROM_FILE: 'from-dotenv' },
        secrets: ['from-dotenv'],
      });
      assert.match(end.message, /\[hidden\] \[hidden\]$/);
      for (const file of readdirSync(job.folder)) {
        assert.doesNotMatch(readFileSync(join(job.folder, file), 'utf8'), /of-the-engine|dotenv/);
      }
    });
  });
});
