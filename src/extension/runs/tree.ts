import * as vscode from 'vscode';
import { logFailure } from '../../engine/api/log';
import type { RunView } from '../../engine/api/runs';
import { clickable } from '../clickable';
import type { ConflictStore } from '../conflicts/store';
import { hasCards, isLive, RUN_ABILITIES } from '../run-model/abilities';
import type { Bases } from '../run-model/bases';
import type { Row, RunNode } from '../run-model/nodes';
import type { RunStore } from '../run-model/store';
import { lastStepRows, runRow, unreadableRow } from './rows';

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

interface Drawn {
  /** VS Code identifies a row by this object, so the same object is kept across redraws. */
  node: RunNode;
  parent: RunNode | undefined;
  row: Row;
}

const idOf = ({ run, group, task, file, action, remark }: RunNode) =>
  JSON.stringify([run, group, task, file, action, remark]);

const idsOf = (rows: Row[]) => rows.map(({ node }) => idOf(node)).join();

const lookOf = ({ item, children }: Row) =>
  JSON.stringify([item, (item.tooltip as vscode.MarkdownString)?.value, idsOf(children)]);

/**
 * The runs tree. It redraws only the rows that changed, because a redraw closes a row's hover and
 * breaks its open context menu.
 */
export class RunTree implements vscode.TreeDataProvider<RunNode> {
  private roots: Row[] = [];
  /** The runs that stay expanded after a newer one starts, since they are live or need the user. */
  private current = new Set<string>();
  private drawn = new Map<string, Drawn>();
  private readonly settledRows = new WeakMap<RunView, Row>();

  constructor(
    private readonly runs: RunStore,
    private readonly conflicts: ConflictStore,
    private readonly bases: Bases,
    private readonly view: vscode.TreeView<RunNode>,
    private readonly changed: vscode.EventEmitter<RunNode[] | undefined>,
  ) {}

  getChildren(node?: RunNode): RunNode[] {
    const rows = node ? (this.find(node)?.row.children ?? []) : this.roots;
    return rows.flatMap((row) => this.find(row.node)?.node ?? []);
  }

  getParent(node: RunNode) {
    return this.find(node)?.parent;
  }

  getTreeItem(node: RunNode): vscode.TreeItem {
    const { row, parent } = this.find(node) ?? {};
    const earlier = !parent && row !== this.roots[0] && !this.current.has(node.run);
    return {
      ...row?.item,
      command: row?.item.command && clickable(row.item.command),
      // Changing the id makes VS Code collapse a run when a newer one starts.
      id: idOf(node) + (earlier ? ' earlier' : ''),
      collapsibleState: row?.children.length ? (earlier ? Collapsed : Expanded) : None,
    };
  }

  /** Shows the view with this row expanded, without moving the focus. */
  async reveal(target: RunNode) {
    this.update();
    const node = this.find(target)?.node;
    if (node) await this.unfold(node);
  }

  update() {
    const [before, rootsBefore] = [this.drawn, this.roots];
    const unreadable = [...this.runs.unreadable].map(([run, cause]) => unreadableRow(run, cause));
    this.roots = [...this.runs.all().map((view) => this.rowOf(view)), ...unreadable];
    const active = this.runs.current().filter((view) => isLive(view) || hasCards(view));
    this.current = new Set(active.map(({ run }) => run));
    this.drawn = new Map();
    const [stale, grown]: [RunNode[], RunNode[]] = [[], []];
    const visit = (row: Row, parent?: RunNode) => {
      const id = idOf(row.node);
      const old = before.get(id);
      const node = old?.node ?? row.node;
      this.drawn.set(id, { node, parent, row });
      if (old && old.row !== row && lookOf(old.row) !== lookOf(row)) stale.push(node);
      if (old?.row.children.length === 0 && row.children.length > 0) grown.push(node);
      for (const child of row.children) visit(child, node);
    };
    for (const row of this.roots) visit(row);
    if (idsOf(rootsBefore) !== idsOf(this.roots)) this.changed.fire(undefined);
    else if (stale.length) this.changed.fire(stale);
    // A row that was first drawn as a leaf stays collapsed when it gains children, so it is
    // expanded.
    if (this.view.visible) for (const node of grown) void this.unfold(node);
  }

  /** Revealing fails if the row is redrawn meanwhile. That is harmless: the view is showing by then. */
  private unfold(node: RunNode) {
    return this.view
      .reveal(node, { select: false, expand: 2 })
      .then(undefined, logFailure('Unfolding a row'));
  }

  private find(node: RunNode) {
    return this.drawn.get(idOf(node));
  }

  private rowOf(view: RunView) {
    if (RUN_ABILITIES.merge(view) && this.runs.current().includes(view)) {
      return runRow(view, this.conflicts, lastStepRows(view, this.bases.of(view.run)));
    }
    const row = this.settledRows.get(view) ?? runRow(view, this.conflicts);
    if (
      !isLive(view) &&
      !view.baseConflict &&
      view.tasks.every(({ state }) => state !== 'conflict')
    ) {
      this.settledRows.set(view, row);
    }
    return row;
  }
}
