/** A snippet of a plan in which two tasks run at once and a third waits for both. */
export const PLAN_BODY = `
\${1:Say what this plan achieves, and any rule that every task must follow. Every agent reads this.}

### Task 1: \${2:Build the first part}

**Files:**
- Create: \`\${3:src/first.ts}\`

**depends_on:** none

- [ ] \${4:Say what to do, and how to tell that it works}

### Task 2: \${5:Build the second part}

**Files:**
- Create: \`\${6:src/second.ts}\`

**depends_on:** none

- [ ] \${7:Say what to do, and how to tell that it works}

### Task 3: \${8:Join them}

**Files:**
- Create: \`\${9:src/both.ts}\`

**depends_on:** Task 1, Task 2

- [ ] \${10:Say what to do, and how to tell that it works}
`;
