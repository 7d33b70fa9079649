import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { delimiter } from 'node:path';
import { json } from 'node:stream/consumers';
import { ghFolder } from '../support/github';
import { scratchFolder } from '../support/repo';
import { assertExit, inTerminal, planOf, project, task } from './support';

const PLAN = planOf(`${task(1, { needs: 'none' })}\n**check:** \`true\`\n`);

/** Its agent asks until the prompt says "CSV", and renames the task if the prompt says "Rename". */
function withDrafter() {
  const program = `const prompt = require('fs').readFileSync(0, 'utf8'), plan = ${JSON.stringify(PLAN)};
    console.log(!prompt.includes('CSV') ? 'Which format?' : prompt.includes('Rename') ? plan.replace('Write 1', 'Export') : plan);`;
  const planloom = {
    agent: 'own',
    agents: { own: { command: [process.execPath, '-e', program] } },
  };
  return project('', { 'guardrail.config.yaml': JSON.stringify({ planloom }) });
}

describe('planloom plan', () => {
  it('returns the question when there is no terminal to answer it', async () => {
    const repo = withDrafter();
    const result = await repo.cli('plan', 'Export invoices', '--json');
    assertExit(result, 1);
    assert.deepEqual([result.json.file, result.json.question], [null, 'Which format?']);
    assert.equal(repo.git('status', '--porcelain'), '');
  });

  (process.platform === 'linux' ? it : it.skip)(
    'takes an answer and a change in a terminal',
    async () => {
      const repo = withDrafter();
      const terminal = inTerminal(['plan', 'Export invoices', '--out', 'new.md'], repo.options);
      for (const [shown, typed] of [
        ['Your answer:', 'CSV'],
        ['Describe a change', 'Rename it'],
        ['Describe a change', ''],
      ]) {
        await terminal.shows(shown);
        terminal.type(`${typed}\r`);
      }
      assert.equal(await terminal.exit, 0, terminal.text());
      assert.match(
        terminal.text(),
        /Wrote new\.md: 1 task\. It took 3 rounds[^]*planloom run new\.md/,
      );
      assert.equal((await repo.cli('check', 'new.md', '--json')).json.tasks[0].name, 'Export');
    },
  );

  it('reads an issue with the real gh, and lists what no task covers', async () => {
    const comments = { nodes: [{ author: { login: 'ada' }, body: 'As CSV.' }], pageInfo: {} };
    const issue = {
      __typename: 'Issue',
      title: 'Export',
      body: 'Totals must be rounded.',
      comments,
    };
    const server = createServer(async (request, response) => {
      await json(request);
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ data: { repository: { hasIssuesEnabled: true, issue } } }));
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const repo = withDrafter();
    const proxy = `http://127.0.0.1:${server.address().port}`;
    // gh speaks plain HTTP to this one host, so the server can be its proxy.
    Object.assign(repo.options.env, {
      PATH: ghFolder() + delimiter + process.env.PATH,
      GH_CONFIG_DIR: scratchFolder(),
      HOME: scratchFolder(),
      GH_HOST: 'github.localhost',
      GH_TOKEN: 'dummy',
      GH_TELEMETRY: 'false',
      HTTP_PROXY: proxy,
      HTTPS_PROXY: proxy,
    });
    repo.options.isolated = true;
    const result = await repo
      .cli('plan', '--from', 'http://github.localhost/acme/app/issues/7')
      .finally(() => server.close());
    assertExit(result, 0);
    assert.match(result.stdout, /No task seems to cover\n +- Totals must be rounded\./);
  });
});
