// Copies a worktree's state between the engine and a container. Both sides run this code.
import { join } from 'node:path';
import { unique } from '../../base/collections';
import { ABSENT, changesBetween, type Entry } from '../../git/changes';
import type { Git } from '../../git/git';
import { filesNamed, filesWorthKeeping, isSourceCode } from '../../git/ignored-files';
import { branchRef } from '../../git/refs';
import type { Repository } from '../../git/repository';
import { snapshot, withNestedFiles } from '../../git/snapshot';
import { stageEntries, withPrivateIndex } from '../../git/trees';
import { adminFolderOf } from '../../git/worktrees';

/** A worktree's state, as git objects. */
export interface Work {
  head: string;
  /** Where the task's branch is. It differs from `head` if an agent has left that branch. */
  tip: string;
  /** The tree of what is staged. */
  index: string;
  /** The tree of the files, committed or not. */
  files: string;
}

/** How both sides read a worktree. */
export interface Scope {
  branch: string | null;
  writes: string[];
}

const objectsOf = ({ head, tip, index, files }: Work) => unique([head, tip, index, files]);

export const isSameWork = (a: Work, b: Work) =>
  a.head === b.head && a.tip === b.tip && a.index === b.index && a.files === b.files;

export class WorkTree {
  readonly git: Git;
  private readonly admin: string;

  /** `writes` and source code are carried even if git ignores them. No ref but `branch` is ever written. */
  constructor(
    private readonly repository: Repository,
    private readonly folder: string,
    private readonly scope: Scope,
  ) {
    const admin = adminFolderOf(repository, folder);
    if (!admin) throw new Error(`${folder} is no longer a worktree.`);
    this.admin = admin;
    this.git = repository.git.at(folder).with({
      env: { GIT_DIR: admin, GIT_WORK_TREE: folder },
      config: { 'core.sparseCheckout': 'false', 'core.safecrlf': 'false' },
    });
  }

  /** Writes objects, but nothing in the worktree, where an agent may be at work. */
  async read(): Promise<Work> {
    const { git, scope } = this;
    const [head = '', headTree = ''] = await git.list(['rev-parse', 'HEAD', 'HEAD^{tree}']);
    const [tip, index, files] = await Promise.all([
      scope.branch && git.ask(['rev-parse', '--quiet', '--verify', branchRef(scope.branch)]),
      // An index with conflicts has no tree. Their markers are in the files.
      withPrivateIndex(git, join(this.admin, 'index'), (own) => own.ask(['write-tree'])),
      this.readFiles(head),
    ]);
    return { head, tip: tip || head, index: index ?? headTree, files };
  }

  private async readFiles(head: string): Promise<string> {
    const { git, repository, folder, scope } = this;
    const { tree, nested } = await snapshot(repository, folder, {
      tracked: head,
      withIgnored: (ignored) => [
        ...filesNamed(folder, ignored, scope.writes),
        ...filesWorthKeeping(folder, ignored).filter(isSourceCode),
      ],
    });
    const made: string[] = [];
    for (const path of nested) {
      if (!(await git.ask(['rev-parse', '--quiet', '--verify', `${head}:${path}`])))
        made.push(path);
    }
    return withNestedFiles(repository, folder, { tree, nested: made });
  }

  /** Packs the objects of `work` that are not reachable from `known`. */
  pack(work: Work, known: Work | null): Promise<Buffer> {
    const revisions = [...objectsOf(work), ...(known ? objectsOf(known) : []).map((o) => `^${o}`)];
    const args = ['pack-objects', '--revs', '--stdout', '--quiet', '--delta-base-offset'];
    return this.git.bytes(args, { input: `${revisions.join('\n')}\n` });
  }

  /** Validates and unpacks what a container sent, which an agent could have forged. */
  async unpack(work: Work, pack: Buffer): Promise<void> {
    if (!objectsOf(work).every((sha) => /^[0-9a-f]{40,64}$/.test(sha))) {
      throw new Error('The container named its work with something other than object ids.');
    }
    await this.git.run(['unpack-objects', '-q', '--strict'], { input: pack });
  }

  /**
   * Updates the worktree from one state to another. Only the differences are applied, so manual
   * edits to other files are kept.
   */
  async move(from: Work, to: Work): Promise<void> {
    const { git, scope } = this;
    const changes = await changesBetween(git, from.files, to.files);
    const holding = <T>(entries: Entry[], use: (own: Git) => Promise<T>) =>
      withPrivateIndex(git, null, async (own) => {
        await stageEntries(
          own,
          entries.filter(({ mode }) => mode !== ABSENT),
        );
        return use(own);
      });
    if (changes.length > 0) {
      // Git does the writing, since it follows no link out of the worktree.
      const tree = await holding(changes, (own) => own.run(['write-tree']));
      const before = changes.map((change) => change.before);
      await holding(before, (own) => own.run(['read-tree', '--reset', '-u', tree]));
    }
    if (from.head !== to.head || from.tip !== to.tip) await this.putHead(to, scope.branch);
    if (from.index !== to.index) await git.run(['read-tree', '--reset', to.index]);
  }

  async putHead({ head, tip }: Work, branch: string | null): Promise<void> {
    if (branch) await this.git.run(['update-ref', branchRef(branch), tip]);
    if (branch && head === tip) await this.git.run(['symbolic-ref', 'HEAD', branchRef(branch)]);
    else await this.git.run(['update-ref', '--no-deref', 'HEAD', head]);
  }
}
