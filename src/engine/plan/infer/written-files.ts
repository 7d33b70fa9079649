import { entryOf } from '../../base/collections';
import type { Subject } from './evidence';

export interface WrittenFile {
  path: string;
  writer: Subject;
  creator: Subject | undefined;
}

/** Looking further back among files of one name would make a long plan quadratic. */
const MOST_NAMESAKES = 20;

/** The files that the tasks so far write, found by a short name. */
export class WrittenFiles {
  private readonly byPath = new Map<string, WrittenFile>();
  private readonly byName = new Map<string, WrittenFile[]>();

  constructor(private readonly nameOf: (path: string) => string) {}

  add(writer: Subject): void {
    for (const path of writer.writes) {
      const file = entryOf(this.byPath, path, () => {
        const creator = writer.creates.includes(path) ? writer : undefined;
        const added = { path, writer, creator };
        entryOf(this.byName, this.nameOf(path), (): WrittenFile[] => []).push(added);
        return added;
      });
      file.writer = writer;
    }
  }

  named(name: string): WrittenFile[] {
    return this.byName.get(name)?.slice(-MOST_NAMESAKES) ?? [];
  }
}
