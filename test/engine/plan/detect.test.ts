import assert from 'node:assert/strict';
import { looksLikePlan } from '../../../src/engine/plan/detect';
import { FENCE, lines } from './read/reading';

describe('looksLikePlan', () => {
  for (const [kind, ...text] of [
    ['bare task headings', '### Task 1: A'],
    [
      'a plan with an Installation section',
      '# X',
      '## Installation',
      '## Task 1: A',
      '**Files:** `a.ts`',
    ],
    ['a plan with only a mode', '# X', '## Execution Mode', 'mode: solo'],
    ['a task after an unclosed fence', `${FENCE}sh`, '## Task 1: A'],
    ['Spec Kit', '- [ ] T001 A'],
    ['Kiro by its title', '# Implementation Plan', '- [ ] 1. A'],
    ['Kiro by its requirements', '- [ ] 1. A', '  - _Requirements: 1.1_'],
  ]) {
    it(`accepts ${kind}`, () => assert.equal(looksLikePlan(lines(...text)), true));
  }

  for (const [kind, ...text] of [
    ['a README', '# Tool', '## Tasks', '## Task runner', '- [ ] Write docs', 'Files: `a.ts`'],
    ['a numbered to-do list', '# Tool', '## Roadmap', '- [x] 1. Parse', '- [ ] 2. Print'],
    ['a Markdown cheat sheet', '# Syntax', '- [x] Task 1', '- [ ] Task 2'],
    [
      'a page about plans',
      '# Writing plans',
      `${FENCE}md`,
      '### Task 1: A',
      '**Files:** `a.ts`',
      FENCE,
    ],
    ['a lesson', '# Lab 3: Networks', '## Task 1: Create a subnet'],
    ['a benchmark', '# Bench', '## Task 1: Translation', '## Citation'],
    ['a threat model', '# Threats', '## T1: Spoofing', '## T1059 Scripting'],
    ["another tool's modes", '# Tool', '## Execution Mode', `${FENCE}yaml`, 'mode: async', FENCE],
    ['nothing'],
  ]) {
    it(`passes over ${kind}`, () => assert.equal(looksLikePlan(lines(...text)), false));
  }
});
