// Commands reach a run as files in its folder, so any process can steer it and a crash loses none.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { monotonicFactory } from 'ulid';
import { debug } from '../../base/log';
import type { Sent, Steering } from '../core/activity';

const nextId = monotonicFactory();

export class Inbox {
  private readonly folder: string;

  constructor(runFolder: string) {
    this.folder = join(runFolder, 'inbox');
  }

  /** Writes the command to the inbox, and returns its id. */
  send(command: Steering): string {
    const id = nextId();
    const draft = join(this.folder, `${id}.draft`);
    mkdirSync(this.folder, { recursive: true });
    writeFileSync(draft, JSON.stringify({ ...command, id }), { flush: true });
    renameSync(draft, this.fileOf(id));
    return id;
  }

  /** Oldest first. Each stays until it is removed. */
  read(): Sent[] {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    return names.sort().flatMap((name) => {
      try {
        const text = name.endsWith('.json') && readFileSync(join(this.folder, name), 'utf8');
        return text ? (JSON.parse(text) as Sent) : [];
      } catch (error) {
        debug(`The command ${name} cannot be read`, error);
        return [];
      }
    });
  }

  holds = (id: string) => existsSync(this.fileOf(id));

  remove(id: string): void {
    rmSync(this.fileOf(id), { force: true });
  }

  private fileOf = (id: string) => join(this.folder, `${id}.json`);
}
