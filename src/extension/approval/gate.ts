import { basename } from 'node:path';
import * as vscode from 'vscode';
import { messageOf, Refusal, type Problem } from '../../engine/api/basics';
import { debug } from '../../engine/api/log';
import type { Mode } from '../../engine/api/plans';
import type { Overrides, Proposal, ProposeAgain } from '../../engine/api/runs';
import { inEditorWords, nextStepOf, showingErrors } from '../errors';
import { documentOf, editDocument, goToPlace, goToTask } from '../plans/document';
import { previewAnnotations, previewCritique } from '../preview/advice';
import { setUp } from '../set-up';
import { plain } from '../text';
import { createPanel, loadPage } from '../webview/panel';
import { editFor, ModeSwitch } from './edits';
import { changeSince, saveInputs, watchInputs } from './inputs';
import type { ApprovalModel, ApprovalRequest, GateState, ShownProposal } from './messages';
import { shownProposal } from './shown';

/** What the latest proposal would change in the run that it amends. */
type Amendment = () => ShownProposal['amendment'];

const openGates = new Map<string, Gate>();

/** Resolves to the proposal finally approved, or to undefined if it is declined or closed. */
export async function approve(
  proposal: Proposal,
  proposeAgain: ProposeAgain,
  amendment?: Amendment,
) {
  const { planFile } = proposal.spec;
  const shown = await shownProposal(proposal, amendment?.());
  const earlier = openGates.get(planFile);
  const gate = new Gate(proposal, shown, proposeAgain, amendment);
  openGates.set(planFile, gate);
  earlier?.close();
  const approved = await gate.closed;
  if (openGates.get(planFile) === gate) openGates.delete(planFile);
  return approved;
}

class Gate {
  readonly closed: Promise<Proposal | undefined>;
  private readonly panel: vscode.WebviewPanel;
  private readonly show: (model: ApprovalModel) => void;
  private readonly modeSwitch = new ModeSwitch();
  private state: GateState | { is: 'closed' } = { is: 'busy' };
  private watcher: vscode.Disposable | undefined;
  private readonly chosen: Overrides = {};
  private approved: Proposal | undefined;

  constructor(
    private proposal: Proposal,
    private shown: ShownProposal,
    private readonly proposeAgain: ProposeAgain,
    private readonly amendment?: Amendment,
  ) {
    this.panel = createPanel('approval', 'Approve', vscode.ViewColumn.Active);
    this.show = loadPage(this.panel, 'approval', (request: ApprovalRequest) => {
      void showingErrors(() => this.answer(request));
    });
    this.closed = new Promise((resolve) =>
      this.panel.onDidDispose(() => {
        this.enter({ is: 'closed' });
        resolve(this.approved);
      }),
    );
    this.enter({ is: 'open' });
  }

  close() {
    this.panel.dispose();
  }

  private enter(state: typeof this.state) {
    if (this.state.is === 'closed') return;
    this.state = state;
    this.watcher?.dispose();
    if (state.is === 'closed') return;
    if (state.is === 'open') {
      this.watcher = watchInputs(this.proposal, this.panel, (reason) => this.makeVoid(reason));
    }
    const name = plain(basename(this.proposal.spec.planFile));
    this.panel.title = `${state.is === 'void' ? 'Void' : 'Approve'}: ${name}`;
    this.show({ proposal: this.shown, modes: this.modeSwitch.choices(this.proposal), state });
  }

  private makeVoid(reason: Problem) {
    this.enter({ is: 'void', reason: inEditorWords(reason).message, problems: [] });
  }

  private async answer(request: ApprovalRequest) {
    const { proposal, panel } = this;
    const plan = () => documentOf(proposal.spec.planFile);
    if (request.do === 'decline') return this.close();
    if (request.do === 'go-to-place') return goToPlace(request.place, panel);
    if (request.do === 'next-step') return nextStepOf(request.problem)?.take();
    if (request.do === 'go-to-task') return goToTask(await plan(), request.id, panel);
    if (request.do === 'propose-again' && this.state.is === 'void') return this.reopen();
    if (this.state.is !== 'open') return;
    if (request.do === 'approve' && request.hash === proposal.hash) return this.accept();
    if (request.do === 'assign') this.modeSwitch.forget();
    const edit = editFor(request, proposal);
    if (edit) return this.reopen(edit);
    if (request.do === 'cap-tokens' && this.shown.capTokens) {
      this.chosen.capTokens = this.shown.capTokens;
      return this.reopen();
    }
    if (request.do === 'set-up') return this.reopen(() => setUp(proposal.spec.checkout));
    if (request.do === 'name-branch') return this.nameBranch();
    if (request.do === 'switch') return this.switchTo(request.to);
    if (request.do === 'annotate') return this.comeBackFrom(previewAnnotations(await plan()));
    if (request.do === 'critique') return this.comeBackFrom(previewCritique(await plan()));
  }

  private async nameBranch() {
    const value = this.proposal.spec.branch;
    const prompt = 'The branch that the tasks land on. It must not exist yet.';
    const branch = (await vscode.window.showInputBox({ title: 'Branch', prompt, value }))?.trim();
    if (!branch || branch === value) return;
    // A name that is refused must leave the proposal as it is.
    await this.proposeAgain({ ...this.chosen, branch });
    if (this.state.is !== 'open') return;
    this.chosen.branch = branch;
    await this.reopen();
  }

  private async switchTo(mode: Mode) {
    const { proposal, modeSwitch } = this;
    const edits = modeSwitch.editsTo(mode, proposal);
    if (!edits) return;
    await this.reopen(async () => {
      await editDocument(await documentOf(proposal.spec.planFile), proposal.planText, edits);
      modeSwitch.leave(proposal);
    });
  }

  private async comeBackFrom(preview: Promise<boolean>) {
    const applied = await preview;
    if (this.state.is === 'closed') return;
    this.panel.reveal();
    if (applied) await this.reopen();
  }

  private async accept() {
    this.enter({ is: 'busy' });
    const change = await changeSince(this.proposal);
    if (change) return this.makeVoid(change);
    this.approved = this.proposal;
    this.close();
  }

  /** Makes a change, if there is one to make, and shows the proposal that follows from it. */
  private async reopen(change?: () => Promise<unknown>) {
    this.enter({ is: 'busy' });
    try {
      await change?.();
      await saveInputs(this.proposal.spec.planFile);
      const proposal = await this.proposeAgain({ ...this.chosen });
      if (!proposal) return this.close();
      if (!change && proposal.planText !== this.proposal.planText) this.modeSwitch.forget();
      [this.proposal, this.shown] = [proposal, await shownProposal(proposal, this.amendment?.())];
      this.enter({ is: 'open' });
    } catch (error) {
      debug('Proposing again failed', error);
      // The name may have been taken since, and a void gate has no way to change it.
      delete this.chosen.branch;
      const problems = error instanceof Refusal ? error.problems : [{ message: messageOf(error) }];
      this.enter({
        is: 'void',
        reason: 'The plan cannot run as things are now.',
        problems: problems.map(inEditorWords),
      });
    }
  }
}
