import assert from 'node:assert/strict';
import { progressFile, tickSteps, withoutTicks } from '../../../src/engine/plan/tick';

describe('ticks', () => {
  const plan = (a, b, c) =>
    `\uFEFF## Task 1: 😀\r\n- [${a}] a\r\n  * [${b}] b\r\n~~~\r\n- [ ] open\r\n- [x] shut\r\n~~~\r\n## Task 2: B\r\n- [${c}] c\r\n`;

  it("ticks the named tasks' steps and nothing else", () => {
    assert.equal(tickSteps(plan(' ', 'X', ' '), ['1', '9']), plan('x', 'X', ' '));
  });

  it("ticks a group's box with its last leaf", () => {
    const list = (a, b, c) => `- [${a}] 1. Group\n  - [${b}] 1.1 A\n  - [${c}]* 1.2 B\n`;
    assert.equal(tickSteps(list(' ', ' ', ' '), ['1.1']), list(' ', 'x', ' '));
    assert.equal(tickSteps(list('-', 'x', ' '), ['1.2']), list('x', 'x', 'x'));
  });

  it('ticks a task that the run reworded, but none that took over its number', () => {
    const task = (id, name, box = ' ') => `## Task ${id}: ${name}\n- [${box}] Do it\n`;
    const after = (current) => progressFile('plan.md', task(1, 'Parse'), current, ['1'])?.text;
    assert.equal(after(task(1, 'Parse it')), task(1, 'Parse it', 'x'));
    assert.equal(after(task(1, 'New') + task(2, 'Parse')), task(1, 'New') + task(2, 'Parse', 'x'));
  });

  it('blanks every box outside examples', () => {
    assert.equal(withoutTicks(plan('x', 'X', '-')), plan(' ', ' ', ' '));
  });
});
