import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { applyEdits, formatTokens, Refusal, type TextEdit } from '../../engine/api/basics';
import { loadConfig } from '../../engine/api/plans';
import {
  acceptDroppedEdits,
  approveResume,
  approveRun,
  capTokensOffer,
  driveInBackground,
  haltedRunOf,
  offersInit,
  propose,
  proposeResume,
  unmergedRunOf,
  withOffer,
  type Gate,
  type Offer,
  type Overrides,
  type Proposal,
  type ResumeChoices,
  type RunView,
} from '../../engine/api/runs';
import { approveChanges, askApproval, canAsk } from '../approval';
import { Declined } from '../command';
import { startAndShow, type FollowOptions } from '../follow';
import { proposalJson, proposalLines } from '../output/proposal';
import { describeEarlierRun } from '../output/run';
import { print, printJson, tell } from '../output/terminal';
import { rewritePlan } from '../plan';
import { setUp } from '../set-up';
import { runsMerge } from './runs';

interface RunOptions extends Omit<Overrides, 'noPullRequests'>, FollowOptions {
  yes?: boolean;
  pr: boolean;
  dryRun?: boolean;
}

export async function run(file: string, options: RunOptions) {
  const { yes, pr, json, detach, dryRun, ...choices } = options;
  const overrides: Overrides = pr ? choices : { ...choices, noPullRequests: true };
  if (dryRun) {
    const proposal = await propose(resolve(file), overrides, process.cwd());
    return json ? printJson(proposalJson(proposal)) : print(proposalLines(proposal));
  }
  const halted = await haltedRunOf(resolve(file));
  if (halted && (await prefersEarlier(halted, yes))) {
    const stopped = halted.tasks.filter(
      ({ state }) => state === 'interrupted' || state === 'failed',
    );
    return runResume(halted.run, { json, detach, goOn: stopped.map(({ id }) => id) });
  }
  const unmerged = await unmergedRunOf(resolve(file));
  if (unmerged && (await prefersEarlier(unmerged, yes))) return runsMerge(unmerged.run, { json });
  const gate: Gate = async (first, proposeAgain) => {
    const chosen: Overrides = {};
    for (let proposal: Proposal | null = first; proposal; proposal = await proposeAgain(chosen)) {
      tell(proposalLines(proposal));
      if (yes || (await approveOrEdit(proposal, chosen)) === 'approved') return proposal;
    }
  };
  const start = await approveRun(await propose(resolve(file), overrides, process.cwd()), gate);
  if (!start) throw new Declined();
  return startAndShow(start, options);
}

/**
 * Offers to resume a halted run, or to merge a finished one, instead of starting another. If the user
 * cannot be asked, it prints the command for that.
 */
async function prefersEarlier(earlier: RunView, yes?: boolean): Promise<boolean> {
  const [question, hint] =
    earlier.status === 'halted'
      ? ['Resume it instead, with its own options?', 'To resume it instead: planloom run resume']
      : ['Merge it instead?', 'To merge it instead: planloom runs merge'];
  tell([describeEarlierRun(earlier)]);
  if (!yes && canAsk()) return (await askApproval(`${question} [y/N] `)) === 'y';
  tell([`${hint} ${earlier.run}`, '']);
  return false;
}

/** An answer to the approval question other than yes or no. It leads to a new proposal. */
interface Choice {
  key: string;
  title: string;
  take(): void | Promise<void>;
}

/** Asks for approval, and applies any other choice that the user makes. Throws if they decline. */
async function approveOrEdit(proposal: Proposal, overrides: Overrides) {
  const choices = [
    ...settingUp(proposal),
    ...offerChoices(proposal),
    ...planEdits(proposal),
    ...tokenCap(proposal, overrides),
  ];
  const offered = choices.map(({ key, title }) => `, or ${key} to ${title}`).join('');
  const answer = await askApproval(`Run this plan? [y/N${offered}] `);
  if (answer === 'y') return 'approved';
  const choice = choices.find(({ key }) => key === answer);
  if (!choice) throw new Declined();
  await choice.take();
  return 'edited';
}

function settingUp(proposal: Proposal): Choice[] {
  const take = async () => {
    await setUp(proposal.spec.checkout);
    tell(['']);
  };
  return offersInit(proposal) ? [{ key: 'i', title: 'set up this repository', take }] : [];
}

function planEdits(proposal: Proposal): Choice[] {
  const { spec, planText, critique } = proposal;
  const edit = (edits: TextEdit[]) => {
    rewritePlan(spec.planFile, planText, applyEdits(planText, edits));
    tell(['The plan was edited.', '']);
  };
  return [
    { key: 'r', title: 'remove the solo mode', change: critique.modes[0]?.fix },
    { key: 's', title: 'go solo', change: critique.toSolo },
    { key: 't', title: 'go team', change: critique.toTeam },
  ].flatMap(({ change, ...choice }) =>
    change ? { ...choice, take: () => edit(change.edits) } : [],
  );
}

function tokenCap(proposal: Proposal, overrides: Overrides): Choice[] {
  const capTokens = capTokensOffer(proposal);
  if (!capTokens) return [];
  const take = () => void (overrides.capTokens = capTokens);
  return [{ key: 'c', title: `cap each task at ${formatTokens(capTokens)}`, take }];
}

function offerChoices({ offers, spec, planText }: Proposal): Choice[] {
  const take = (offer: Offer) => {
    const { file, text } = loadConfig(spec.checkout);
    const config = withOffer(text, offer);
    if (offer.edits) rewritePlan(spec.planFile, planText, applyEdits(planText, offer.edits));
    if (config !== text) writeFileSync(file, config);
    const edited = [
      offer.edits && 'The plan was edited.',
      config !== text && 'The config was edited.',
    ];
    tell([edited.filter(Boolean).join(' '), '']);
  };
  let number = 0;
  return offers.map((offer) => ({
    key: offer.edits ? 'a' : String(++number),
    title: offer.title.replace(/^./, (letter) => letter.toLowerCase()),
    take: () => take(offer),
  }));
}

interface ResumeOptions extends FollowOptions, Omit<ResumeChoices, 'confirmInterrupted'> {
  yes?: boolean;
  confirmInterruptedTasks?: string[];
  dropEdits?: string[];
}

export async function runResume(runId: string | undefined, options: ResumeOptions) {
  if (options.keepPartial && !options.confirmInterruptedTasks) {
    throw new Refusal(
      '--keep-partial needs --confirm-interrupted-tasks, to say whose work to keep.',
    );
  }
  const proposal = await proposeResume(process.cwd(), runId);
  if (proposal.notice) tell([proposal.notice]);
  const { retry, goOn, confirmInterruptedTasks: confirmInterrupted, keepPartial } = options;
  const start = await approveResume(
    proposal,
    { retry, goOn, confirmInterrupted, keepPartial },
    async (changed) => ((await approveChanges(changed, options.yes)) ? changed : undefined),
  );
  if (!start) throw new Declined();
  for (const id of options.dropEdits ?? [])
    await acceptDroppedEdits(process.cwd(), proposal.run.run, id);
  return startAndShow(start, options);
}

export const drive = (succession?: string) => driveInBackground(succession);
