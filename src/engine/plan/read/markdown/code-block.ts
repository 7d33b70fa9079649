import type { CodeBlock } from '../../plan';
import type { Document } from './document';
import type { Fence } from './fences';
import { lineEnd, lineStart, spanOf } from './lines';

/** The code has `\n` line endings and none of its fence's indentation, so a shell can run it. */
export function codeBlock({ text, source }: Document, fence: Fence): CodeBlock {
  const { open, close } = fence;
  const code = text.slice(
    lineEnd(source, open.end) + 1,
    close ? lineStart(source, close.start) : fence.end,
  );
  const lines = (code.includes('\r') ? code.replace(/\r\n?/g, '\n') : code).slice(
    0,
    close ? -1 : undefined,
  );
  return {
    language: /^[\w+#-]*/.exec(open.info)?.[0].toLowerCase() ?? '',
    code:
      open.column > 0 ? lines.replace(new RegExp(`^[ \\t]{1,${open.column}}`, 'gm'), '') : lines,
    span: spanOf(fence),
  };
}
