import { groupBy } from '../../base/collections';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { isGlob, pathKey } from '../paths';
import type { RepositoryFiles } from './graph';
import { isPending, type Link, type TaskNode } from './node';

/**
 * A task that changes a file waits for the one that creates it. With `writtenOrder`, an edge that
 * points down the plan is a warning instead.
 */
export function createsLinks(nodes: TaskNode[], writtenOrder: boolean, files?: RepositoryFiles) {
  const [links, diagnostics] = [[] as Link[], [] as Diagnostic[]];
  const writes = nodes.flatMap((node) => node.writes.map((file) => ({ node, file })));
  for (const uses of groupBy(writes, ({ file }) => pathKey(file.path)).values()) {
    const creations = uses.filter(({ file }) => file.action === 'create' && !isGlob(file.path));
    const [first] = creations;
    if (!first) continue;
    const creationBy = new Map(creations.map((creation) => [creation.node, creation]));
    let latest: typeof first | undefined;
    let mayExist = false;
    for (const { node, file } of uses) {
      latest = creationBy.get(node) ?? latest;
      if (creationBy.has(node)) continue;
      const edge = (need: TaskNode): Link => {
        const why = `${need.label} creates ${file.path}`;
        return { from: node, need, reason: 'creates', why, span: file.span };
      };
      if (latest) {
        links.push(edge(latest.node));
        continue;
      }
      // Any verb but Modify may bring the file into being, or says that it is there already.
      mayExist ||= file.action !== 'modify' || !isPending(node);
      if (mayExist || files?.exists(file.path)) continue;
      if (!writtenOrder) links.push(edge(first.node));
      else if (isPending(first.node)) {
        const message = `${node.label} modifies ${file.path} before ${first.node.label} creates it, and this plan runs in written order. Move ${first.node.label} up, or create the file here.`;
        const related = [{ span: first.file.span, message: `${first.node.label} creates it` }];
        diagnostics.push(diagnostic('modify-before-create', file.span, message, { related }));
      }
    }
  }
  return { links, diagnostics };
}
