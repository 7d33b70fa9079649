import { CONFIG_FILE, listOf, Refusal } from '../engine/api/basics';
import {
  commandsOf,
  describeValue,
  filesOfInit,
  proposeInit,
  tryInit,
  without,
  writeInit,
  type InitProposal,
  type Tried,
} from '../engine/api/runs';
import { askApproval, askLine, canAsk } from './approval';
import { EXIT, interruptible } from './command';
import { styled, tell, type Line } from './output/terminal';

interface InitOptions {
  yes?: boolean;
  without?: string[];
}

export const init = (options: InitOptions) => setUp(process.cwd(), options);

/** Shows the settings, and asks before it tries them and again before it writes them. */
export async function setUp(path: string, options: InitOptions = {}) {
  const proposal = leavingOut(await proposeInit(path), options.without ?? []);
  const commands = commandsOf(proposal);
  const approves = async (question: string) => {
    if (options.yes) return true;
    if (!canAsk()) throw new Refusal('There is no terminal to ask for approval. Pass --yes.');
    const isApproved = (await askApproval(`${question} [y/N] `)) === 'y';
    if (!isApproved) tell(['Nothing was written.']);
    return isApproved;
  };
  tell([proposal.found, '', ...settingLines(proposal)]);

  const trial = `Try ${listOf(commands.map((line) => `\`${line}\``))} in a scratch worktree?`;
  if (commands.length > 0 && !(await approves(trial))) return EXIT.refused;
  const onStep = (step: string) => tell([[styled('dim', step)]]);
  const shown = new Set<Tried>();
  const edit = async (failed: Tried) => {
    tell(trialLines(failed));
    shown.add(failed);
    if (options.yes) return undefined;
    tell([`Edit the ${failed.name} command to try again, or press Enter to do without it.`]);
    const edited = await askLine('> ', undefined, failed.command);
    return edited === failed.command ? undefined : edited;
  };
  const { tried, sound } = await interruptible((signal) =>
    tryInit(proposal, { signal, onStep, edit }),
  );
  const dropped = proposal.settings.filter(
    ({ key }) => !sound.settings.some((kept) => kept.key === key),
  );
  tell(tried.filter((each) => !shown.has(each)).flatMap(trialLines));
  if (dropped.length > 0) {
    const keys = listOf(dropped.map(({ key }) => key));
    tell([
      `Left out: ${keys}. Fix what made the command fail, commit, and run planloom init again.`,
    ]);
  }
  if (sound.settings.length === 0) tell([`There is nothing to add to ${CONFIG_FILE}.`]);
  else {
    const [what, files] = [
      dropped.length > 0 ? 'the rest' : 'these settings',
      listOf(filesOfInit(sound)),
    ];
    if (!(await approves(`Write ${what} to ${files}?`))) return EXIT.refused;
    writeInit(sound);
    tell([`Wrote ${files}.`]);
  }
  return tried.every(({ result }) => result === 'passed') ? EXIT.done : EXIT.failed;
}

/** Removes the named keys from the proposal. A key's last part, such as `startEarly`, is enough. */
function leavingOut(proposal: InitProposal, names: string[]): InitProposal {
  const all = proposal.settings.map(({ key }) => key);
  const keys = names.map((name) => {
    const key = all.find((each) => `.${each}`.endsWith(`.${name}`));
    if (key) return key;
    throw new Refusal(`${name} is not proposed. The proposal has ${listOf(all) || 'no keys'}.`);
  });
  return without(proposal, keys);
}

const settingLines = ({ settings }: InitProposal): Line[] =>
  settings.flatMap((setting) => [
    ['  ', styled('cyan', setting.key), `: ${describeValue(setting)}`],
    [styled('dim', `    ${setting.why}`)],
    ...(setting === settings.at(-1) ? [''] : []),
  ]);

const STYLES = { passed: 'green', blind: 'yellow', failed: 'red' } as const;

const trialLines = ({ result, message, output }: Tried): Line[] => [
  [styled(STYLES[result], message)],
  ...(output ? output.split('\n').map((line) => `  ${line}`) : []),
];
