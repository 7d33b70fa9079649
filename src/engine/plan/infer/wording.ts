/** "in parallel with Task 2", "does not need `db.ts`": these say that there is no need. */
const DENIAL =
  /^\W*parallel|(parallel|concurrent)\w*\W+(with|to)\b|in parallel|concurrently|independent|disjoint|\bunlike\b|\bnothing from\b|(\bnot?|n't|\bnever|\bwithout)( need to)? (depend|wait|need|requir|us|import|touch|modif|edit|chang)|不依赖|并行/i;
/** "the pattern from Task 2" borrows an idea, and no output. */
const LIKENESS = /\b(pattern|same|similar|like|as in|approach|style)\b/i;

/** The words before an offset in its sentence, and what the whole sentence makes of the mention. */
export function sentenceAt(text: string, offset: number) {
  const before =
    text
      .slice(Math.max(0, offset - 200), offset)
      .split(/\n|[.;] /)
      .at(-1) ?? '';
  const [after = ''] = text.slice(offset, offset + 120).split(/\n|[.;] /);
  return { before, denies: DENIAL.test(before + after), likens: LIKENESS.test(before + after) };
}
