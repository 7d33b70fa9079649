import assert from 'node:assert/strict';
import { seeded } from '../../../support/random';
import { steerable } from '../conversation/support';
import { awaitSignal, giveSignal, planOf, taskOf } from '../support';

const DRAFT = ['export const first = "drafted one";', 'export const second = "drafted two";'];
const OWN = 'export const mine = "by task two";';

const PLAN = planOf(
  `### Task 1: Add the library\n\n**Files:**\n- Create: \`lib.js\`\n\n**depends_on:** none\n\n- [ ] Create \`lib.js\`:\n\n\`\`\`js\n${DRAFT.join('\n')}\n\`\`\`\n`,
  '### Task 2: Use the library\n\n**Files:**\n- Create: `use.js`\n\n**depends_on:** Task 1\n\n- [ ] Import `first` in `use.js`.\n',
);

const write = (file, ...lines) =>
  `printf '%s\\n' ${lines.map((line) => `'${line}'`).join(' ')} > ${file}`;

/** What becomes of the task that was drafted: its script, and the draft's lines that it really writes. */
const NEEDS = {
  'is as drafted': [write('lib.js', ...DRAFT), DRAFT],
  'keeps one line': [write('lib.js', DRAFT[0], 'export const second = 2;'), [DRAFT[0]]],
  'turns out different': [write('lib.js', 'export const first = 1;'), []],
  'writes another file': [write('other.js', 'export const first = 1;'), []],
  'fails, and is skipped': ['exit 1', []],
};
/** What the task that starts on the draft does to it, though it was told not to. */
const EDITS = {
  'leaves it': 'true',
  'commits everything': 'git add -A; git commit -qm Mine',
  'appends to it': `echo '${OWN}' >> lib.js`,
  'renames it': `git mv lib.js moved.js; echo '${OWN}' >> moved.js`,
};
/** What that task does in each later turn. */
const FIXES = {
  'does nothing': 'true',
  'deletes the markers':
    "for f in *.js; do grep -vE '^(<{7}|={7}|>{7})' $f > next || true; mv next $f; done",
};

describe('a task that starts on a draft', () => {
  const [needs, edits, fixes] = [NEEDS, EDITS, FIXES].map(Object.keys);
  for (let seed = 1; seed <= Number(process.env.PLANLOOM_DRAFT_SEEDS ?? 8); seed++) {
    const random = seeded(seed);
    const [need, edit, fix] = [
      needs[seed % needs.length],
      edits[seed % edits.length],
      random.pick(fixes),
    ];
    it(`lands none of its lines: seed ${seed}, the need ${need}, the task ${edit} and then ${fix}`, async () => {
      const [script, written] = NEEDS[need];
      const first = `grep -q 'drafted two' lib.js; ${write('use.js', 'import { first } from "./lib.js";')}; ${EDITS[edit]}; ${giveSignal('drafted')}`;
      const project = steerable(PLAN, {
        sh: `case $PLANLOOM_TASK_ID.$PLANLOOM_TURN in 1.*) ${awaitSignal('drafted')}; ${script};; 2.1) ${first};; *) ${FIXES[fix]};; esac`,
        planloom: { repair: true, drafts: true, verify: 'true', retries: 1 },
      });
      let view = await project.run();
      if (taskOf(view, 1).state === 'failed')
        view = await project.steer({ kind: 'skip', task: '1' });
      assert.deepEqual(taskOf(view, 2).startedOnDrafts, ['1']);
      const added = project.git('log', '--patch', '--format=', 'main..feature/plan', '--', '*.js');
      for (const line of DRAFT)
        assert.equal(added.includes(`+${line}`), written.includes(line), line);
      const leftIt = !EDITS[edit].includes('.js');
      if (leftIt || need === 'is as drafted')
        assert.equal(view.status, 'succeeded', taskOf(view, 2).error);
    });
  }
});
