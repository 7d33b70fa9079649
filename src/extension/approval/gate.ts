import { basename } from 'node:path';
import * as vscode from 'vscode';
import {
  count,
  formatCost,
  formatDuration,
  messageOf,
  Refusal,
  type Problem,
  type TextEdit,
} from '../../engine/api/basics';
import { debug } from '../../engine/api/log';
import {
  describeShape,
  HUMAN,
  parsePlan,
  setAgent,
  tiersOf,
  withSetup,
  type Mode,
} from '../../engine/api/plans';
import {
  advisorIn,
  capTokensOffer,
  describeProposal,
  describeSpeedUp,
  withOffer,
  type Offer,
  offersInit,
  withLandedDone,
  type Overrides,
  type Proposal,
  type ProposeAgain,
  type RunSpec,
} from '../../engine/api/runs';
import { editConfig } from '../edit-config';
import { inEditorWords, nextStepOf, showingErrors } from '../errors';
import { drawingOf } from '../graph/drawing';
import { documentOf, editDocument, goToPlace, goToTask } from '../plans/document';
import { previewAnnotations, previewCritique } from '../preview/advice';
import { joined } from '../run-model/appearance';
import { setUp } from '../set-up';
import { plain } from '../text';
import { createPanel, loadPage } from '../webview/panel';
import { changeSince, saveInputs, watchInputs } from './inputs';
import type { ApprovalModel, ApprovalRequest, GateState, ShownProposal } from './messages';

/** What the latest proposal would change in the run that it amends. */
type Amendment = () => ShownProposal['amendment'];

const openGates = new Map<string, Gate>();

/**
 * Opens the approval page. Resolves to the approved proposal, which the user may have changed
 * there, or to undefined if they decline or close the page.
 */
export async function approve(
  proposal: Proposal,
  proposeAgain: ProposeAgain,
  amendment?: Amendment,
) {
  const { planFile } = proposal.spec;
  const shown = shownProposal(proposal, amendment?.());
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
    if (request.do === 'assign' || request.do === 'take-offer') this.modeSwitch.forget();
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
    // The name is tried first, so that an invalid one throws and leaves the proposal unchanged.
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

  /** Applies `change`, if it is given, and then shows a new proposal. */
  private async reopen(change?: () => Promise<unknown>) {
    this.enter({ is: 'busy' });
    try {
      await change?.();
      await saveInputs(this.proposal.spec.planFile);
      const proposal = await this.proposeAgain({ ...this.chosen });
      if (!proposal) return this.close();
      if (!change && proposal.planText !== this.proposal.planText) this.modeSwitch.forget();
      [this.proposal, this.shown] = [proposal, shownProposal(proposal, this.amendment?.())];
      this.enter({ is: 'open' });
    } catch (error) {
      debug('Proposing again failed', error);
      const problems: Problem[] =
        error instanceof Refusal ? error.problems : [{ message: messageOf(error) }];
      // The branch cannot be renamed while the proposal is void, so a chosen name that has since
      // been taken is dropped.
      if (problems.some(({ code }) => code === 'branch-taken')) delete this.chosen.branch;
      this.enter({
        is: 'void',
        reason: 'The plan cannot run as things are now.',
        problems: problems.map(inEditorWords),
      });
    }
  }
}

/** Leaves out the tasks that are done, which would bury the few that are being approved. */
function whatIsLeft(spec: RunSpec): RunSpec {
  if (spec.mode === 'team') return spec;
  const done = new Set(spec.tasks.filter(({ done }) => done).map(({ id }) => id));
  const tasks = spec.tasks
    .filter(({ id }) => !done.has(id))
    .map((task) => ({ ...task, needs: task.needs.filter(({ id }) => !done.has(id)) }));
  return { ...spec, tasks, tiers: tiersOf(tasks) };
}

function summaryOf(spec: RunSpec, { estimateUSD, forecast, speedUp }: Proposal) {
  const { runner = 'local' } = spec.config.planloom;
  return joined(
    // A chain of tasks that start on drafts does not run one at a time.
    spec.tasks.some((task) => task.draftedNeeds)
      ? count(spec.tasks.length, 'task')
      : describeShape(spec),
    spec.only && `only ${spec.only.length} now`,
    runner !== 'local' && `runs on ${runner}`,
    `estimate ${formatCost(estimateUSD)}`,
    forecast && `about ${formatDuration(forecast.wallMs)}`,
    !forecast && describeSpeedUp(speedUp),
    `lands on ${spec.branch}`,
    spec.push ? `pushes to ${spec.push.remote}` : 'pushes nothing',
  );
}

function shownProposal(proposal: Proposal, amendment?: ShownProposal['amendment']): ShownProposal {
  const { hash, resumes, warnings, critique, suggestedSetup } = proposal;
  const spec = withLandedDone(proposal);
  const offersSetUp = offersInit(proposal);
  return {
    hash,
    title: spec.title,
    summary: summaryOf(spec, proposal),
    resumes: resumes !== null,
    mode: spec.mode,
    modeReason: spec.modeReason,
    drawing: drawingOf(whatIsLeft(spec)),
    // The mode is left out here, because the page shows it beside the mode switch.
    facts: describeProposal(proposal).filter(({ label }) => label !== 'Mode'),
    tasks: spec.tasks.map(({ scripts, ...task }) => ({
      ...task,
      draft: undefined,
      manual: task.agent === HUMAN,
      estimate: proposal.finished.includes(task.id) ? 'Finished' : formatCost(task.estimateUSD),
      commands: proposal.agents.some(({ name, runsScripts }) => runsScripts && name === task.agent)
        ? scripts.map(({ code }) => code)
        : [],
    })),
    warnings,
    critique,
    advisor: advisorIn(spec.config),
    offersSetUp,
    // "Set Up This Repository" proposes the same command and tests it, so only that is offered.
    suggestedSetup: offersSetUp ? null : suggestedSetup,
    offers: proposal.offers,
    agent: agentFor(proposal),
    amendment,
    // A run keeps the choices that it was started with.
    capTokens: resumes ? null : capTokensOffer(proposal),
  };
}

/** The agent that a manual task can be given to. Null on a machine that has none. */
const agentFor = ({ spec: { config }, agents }: Proposal) =>
  config.planloom.agent ?? advisorIn(config) ?? agents[0]?.name ?? null;

/** Returns a function that makes the requested edit, or undefined if the request is not an edit. */
function editFor(request: ApprovalRequest, proposal: Proposal) {
  const { spec, planText, suggestedSetup, offers } = proposal;
  if (request.do === 'add-setup' && suggestedSetup) {
    return () => editConfig(spec.checkout, (text) => withSetup(text, suggestedSetup));
  }
  if (request.do === 'take-offer') {
    const offer = offers.find(({ id }) => id === request.id);
    return offer && (() => takeOffer(offer, proposal));
  }
  if (request.do === 'assign') {
    const agent = request.manual ? HUMAN : agentFor(proposal);
    if (agent === null) return;
    const edits = setAgent(parsePlan(planText), request.id, agent);
    return async () => editDocument(await documentOf(spec.planFile), planText, edits);
  }
}

/**
 * Applies an offer. The config is edited first, since the plan's new lines may rely on `repair`.
 */
async function takeOffer(offer: Offer, { spec, planText }: Proposal) {
  if (offer.settings.length > 0) await editConfig(spec.checkout, (text) => withOffer(text, offer));
  if (offer.edits) await editDocument(await documentOf(spec.planFile), planText, offer.edits);
}

/**
 * Computes the edits for the approval page's mode switch. Switching back to an earlier mode
 * restores the text that the plan had then.
 */
class ModeSwitch {
  private readonly texts = new Map<Mode, string>();

  /** Remembers the plan's text for the mode that is being left. */
  leave({ spec, planText }: Proposal) {
    this.texts.set(spec.mode, planText);
  }

  /**
   * Must be called after any other edit to the plan, because switching back would undo that edit.
   */
  forget() {
    this.texts.clear();
  }

  editsTo(mode: Mode, { planText, critique }: Proposal): TextEdit[] | undefined {
    const text = this.texts.get(mode);
    if (text !== undefined) return [{ span: { start: 0, end: planText.length }, text }];
    return critique.modes.find((choice) => choice.mode === mode)?.fix?.edits;
  }

  choices({ critique }: Proposal): ApprovalModel['modes'] {
    return critique.modes.map(({ mode, whyNot }) => ({
      mode,
      whyNot: this.texts.has(mode) ? null : whyNot,
    }));
  }
}
