export const PLAN = `# Export invoices

### Task 1: Add the exporter

**Files:**
- Create: \`src/export.ts\`

**depends_on:** none

### Task 2: Wire it into billing

**Files:**
- Modify: \`src/billing.ts:42-60\`
- Modify: \`src/export.ts\`

### Task 3: Document it

**Files:**
- Modify: \`README.md\`

**depends_on:** Task 1, Task 2

### Task 4: Add a route

**Files:**
- Modify: \`src/api/routes.ts\`

**depends_on:** none
`;

export const TEAM = `${PLAN}
## Execution Mode

\`\`\`yaml
mode: team
workstreams:
  - id: core
    scope: [src/export.ts, src/billing.ts]
    tasks: [1, 2]
    blocks: [docs]
  - id: docs
    scope: [README.md]
    blocked_by: ['core']
  - id: api
    scope: [src/api/]
    isolation: worktree
\`\`\`
`;

/** `text` with the cursor placed as in `marked`, a piece of it that holds a `|`. */
export const at = (text, marked) => swap(text, marked.replace('|', ''), marked);

export function swap(text, piece, replacement) {
  if (!text.includes(piece)) throw new Error(`The text has no "${piece}"`);
  return text.replace(piece, () => replacement);
}

export const SAVED_AS = {
  'as written': (text) => text,
  'with a BOM, CRLF and emoji': (text) =>
    `\uFEFF${text.replaceAll('\n', '\r\n').replaceAll('### Task', '### 🎉 Task')}`,
};
