import assert from 'node:assert/strict';
import { closingReportIn, reportInLine } from '../../../src/engine/agents/closing-report';
import { planOf, task, taskOf, engineProject } from '../run/support';

const read = (fields) => closingReportIn(JSON.stringify({ task_status: 'blocked', ...fields }));

describe('a closing report', () => {
  it('names its needs in any usual way', () => {
    assert.deepEqual(read({ needs: [2, '2', 'Task 1.3', '#4', 'T5, api', null, ''] }).needs, [
      '2',
      '1.3',
      '4',
      'T5',
      'api',
    ]);
    assert.deepEqual(read({ needs: 'task 7' }).needs, ['7']);
    assert.equal(read({ needs: [] }).needs, undefined);
  });

  it('proposes tasks, each with a text and a name of one line', () => {
    const new_tasks = [{ name: 'Export it\n# x', text: 'Add it.' }, 'Document it\nIn full.', {}, 3];
    assert.deepEqual(read({ new_tasks }).new_tasks, [
      { name: 'Export it', text: 'Add it.' },
      { name: 'Document it', text: 'Document it\nIn full.' },
    ]);
  });

  it('is never taken for done when a script slips in printing it', () => {
    for (const line of [
      '{task_status: blocked}',
      'working...{"task_status": "blocked"}',
      '{"task_status": "blocked"} Sorry.',
      '`{"task_status": "Blocked"}`',
      "{'task_status': 'blocked'}",
      "{ task_status: \x1b[32m'question'\x1b[39m }",
      '{\\"task_status\\":\\"blocked\\"}',
      '{“task_status”: “blocked”}',
      '{"taskStatus":"blocked"}',
      '{"status":"blocked","message":"No key"}',
      '{:task_status=>"blocked"}',
      "{'task_status': 'failed'}",
      '**task_status:** blocked',
      'TASK_STATUS=blocked',
    ])
      assert.equal(reportInLine(line)?.task_status, 'blocked', line);
  });

  it("is not found in a program's ordinary output", () => {
    for (const line of [
      "{ id: 1, task_status: 'pending' }",
      '{"status":200}',
      'git status',
      'Say {"task_status":"blocked"} if so.',
    ])
      assert.equal(reportInLine(line), undefined, line);
  });

  it('is read from stderr too, and a huge message is cut to its two ends', async () => {
    const huge = `printf '{"task_status":"blocked","message":"First '; head -c 300000 /dev/zero | tr '\\0' x; echo ' last"}'`;
    const view = await engineProject(
      planOf(
        task(1, { needs: 'none', sh: huge }),
        task(2, { needs: 'none', sh: `touch 2.txt; echo '{"task_status":"blocked"}' >&2` }),
      ),
    ).run();
    assert.match(taskOf(view, 1).waiting.message, /^First x{5994}\n.*left out.\nx{1995} last$/);
    assert.equal(taskOf(view, 2).waiting.reason, 'blocked');
  });
});
