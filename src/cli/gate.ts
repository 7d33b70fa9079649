import { writeFileSync } from 'node:fs';
import { applyEdits, type TextEdit } from '../engine/base/text';
import { formatTokens } from '../engine/base/words';
import { withSetting } from '../engine/plan/config/edit';
import { loadConfig } from '../engine/plan/disk/config-file';
import { annotationOffer } from '../engine/run/operations/annotation-offer';
import { offersInit } from '../engine/run/operations/init';
import { capTokensOffer } from '../engine/run/view/describe-proposal';
import type { Offer, Overrides, Proposal } from '../engine/run/view/proposal';
import { askApproval } from './approval';
import { Declined } from './exit';
import { tell } from './output/terminal';
import { rewritePlan } from './plan';
import { setUp } from './set-up';

/** An answer other than yes or no. The proposal is then made again. */
interface Choice {
  key: string;
  title: string;
  take(): void | Promise<void>;
}

/** Asks the one question. It throws when the user declines. */
export async function approveOrEdit(proposal: Proposal, overrides: Overrides) {
  const choices = [
    ...settingUp(proposal),
    ...planEdits(proposal),
    ...tokenCap(proposal, overrides),
    ...configEdits(proposal),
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
    { key: 'a', title: 'add inferred depends_on lines', change: annotationOffer(proposal) },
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

function configEdits({ offers, spec }: Proposal): Choice[] {
  const write = ({ settings }: Offer) => {
    const { file, text } = loadConfig(spec.checkout);
    writeFileSync(
      file,
      settings.reduce((so, { path, value }) => withSetting(so, path, value), text),
    );
    tell(['The config was edited.', '']);
  };
  return offers.map((offer, at) => ({
    key: String(at + 1),
    title: offer.title.replace(/^./, (letter) => letter.toLowerCase()),
    take: () => write(offer),
  }));
}
