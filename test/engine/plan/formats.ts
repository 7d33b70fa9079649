import { lines } from './read/reading';

export const NAMES = ['Pick a library', 'Parse in src/io.ts', 'Print in src/io.ts'];
const [PICK, PARSE, PRINT] = NAMES;

const gsdTask = (name, files) =>
  `<task type="auto">\n  <name>${name}</name>\n  <files>${files}</files>\n  <action>Do it.</action>\n</task>`;

const subtask = (id, title) => ({ id, title, description: 'Keep it short.', status: 'pending' });

/**
 * One plan in each format: three tasks, of which the last two write one file. The first is
 * finished, where the format can say so. Each has a decoy that is no task, and the word "tabs"
 * in text that its agents need.
 */
export const SAMPLES = [
  {
    format: 'openspec',
    path: 'openspec/changes/io/tasks.md',
    ids: ['1.1', '2.1', '2.2'],
    text: lines(
      ...['## 1. Choose', `- [x] 1.1 ${PICK}`, '', '## 2. Build', 'Keep tabs.'],
      ...[`- [ ] 2.1 ${PARSE}`, `- [ ] 2.2 ${PRINT}`, ''],
      ...['## Remaining Work', '- [ ] Task 2.2: the printer'],
    ),
  },
  {
    format: 'gsd',
    path: '.planning/phases/01-io/01-01-PLAN.md',
    ids: ['1', '2', '3'],
    text: lines(
      ...['---', 'phase: 01-io', 'depends_on: []', '---', '<objective>Keep tabs.</objective>'],
      '<tasks>',
      gsdTask(`Task 1: ${PICK}`, 'Makefile, docs/{a,b}.md'),
      gsdTask(`Task 2: ${PARSE}`, 'src/io.ts'),
      gsdTask(`Task 3: ${PRINT}`, '\n    src/io.ts (the printer)\n  '),
      ...['</tasks>', '## Task 9: Only a remark'],
    ),
  },
  {
    format: 'bmad',
    path: 'docs/stories/1.1.story.md',
    ids: ['1', '2', '3'],
    text: lines(
      ...['# Story 1.1: Files', '## Tasks / Subtasks', `- [x] ${PICK} (AC: 1)`],
      ...[`- [ ] ${PARSE} (AC: 2)`, '  - [ ] Read a line', `- [ ] ${PRINT}`],
      ...['## Dev Notes', 'Keep tabs.', '## Dev Agent Record', '**Task 1: Library - COMPLETED**'],
    ),
  },
  {
    format: 'cursor',
    path: '.cursor/plans/io.plan.md',
    ids: ['pick', 'add-parser', 'add-printer'],
    text: lines(
      ...['---', 'name: Files', 'todos:'],
      ...['  - id: pick', `    content: ${PICK}`, '    status: completed'],
      ...['  - id: add-parser', `    content: "${PARSE}"`, '    status: in_progress'],
      ...['  - id: add-printer', '    content: Print in', '      src/io.ts', '    status: pending'],
      ...['---', '## Phase 1: Reading', 'Keep tabs.', '## Phase 2: Writing'],
    ),
  },
  {
    format: 'taskmaster',
    path: '.taskmaster/tasks/tasks.json',
    ids: ['1', '2.1', '2.2'],
    text: JSON.stringify(
      {
        master: {
          tasks: [
            { id: 1, title: PICK, status: 'done', dependencies: [] },
            {
              id: 2,
              title: 'Build',
              status: 'pending',
              dependencies: [1],
              subtasks: [subtask(1, PARSE), subtask(2, PRINT)],
              details: 'Keep tabs.',
            },
          ],
        },
      },
      null,
      2,
    ),
  },
  {
    format: 'taskmaster',
    path: '.taskmaster/tasks/task_004.txt',
    ids: ['4.1', '4.2', '4.3'],
    text: lines(
      ...['# Task ID: 4', '# Title: Files', '# Status: pending', '# Dependencies: None'],
      ...[
        '# Details:',
        'Keep tabs.',
        '## 1. Only a remark',
        'It has no status.',
        '',
        '# Subtasks:',
      ],
      ...[`## 1. ${PICK} [done]`, '### Dependencies: None'],
      ...[`## 2. ${PARSE} [pending]`, '### Dependencies: 4.1'],
      ...[`## 3. ${PRINT} [pending]`, '### Dependencies: 4.2'],
    ),
  },
  {
    format: 'steps',
    path: '.claude/plans/quiet-river.md',
    ids: ['1', '2', '3'],
    text: lines(
      ...['# Files', '## Decisions', '### 1. No streams', '### 2. No cache', '## Changes'],
      ...[`### 1. ${PICK} - DONE`, `### 2. ${PARSE}`, `### 3. ${PRINT}`],
      ...['## Verification', 'Keep tabs.'],
    ),
  },
  {
    format: 'checklist',
    path: 'fix_plan.md',
    ids: ['1', '2', '3'],
    text: lines(
      ...['# Files', 'Keep tabs.', '## First', `- [x] ${PICK}`, '## Then'],
      ...[`- [ ] ${PARSE}`, '  - [ ] Read a line', `- [ ] ${PRINT}`],
      ...['## Acceptance criteria', '- [ ] It is quick'],
    ),
  },
];
