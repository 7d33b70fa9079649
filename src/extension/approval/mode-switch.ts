import type { TextEdit } from '../../engine/base/text';
import type { Mode } from '../../engine/plan/graph/graph';
import type { Proposal } from '../../engine/run/view/proposal';

const MODES: Mode[] = ['sequential', 'graph', 'solo', 'team'];

/** Works out the edits behind the gate's switch. Going back to a mode restores the plan's text. */
export class ModeSwitch {
  private readonly texts = new Map<Mode, string>();

  /** Call before a switch away from `proposal`. */
  leave({ spec, planText }: Proposal) {
    this.texts.set(spec.mode, planText);
  }

  /** Call after any other edit to the plan, which going back would undo. */
  forget() {
    this.texts.clear();
  }

  editsTo(mode: Mode, { planText, critique }: Proposal): TextEdit[] | undefined {
    const text = this.texts.get(mode);
    if (text !== undefined) return [{ span: { start: 0, end: planText.length }, text }];
    if (mode === 'solo') return critique.toSolo?.edits;
    return mode === 'team' ? critique.toTeam?.edits : undefined;
  }

  /** The modes that the plan is in or can be put in. */
  choices(proposal: Proposal): Mode[] {
    return MODES.filter((mode) => mode === proposal.spec.mode || this.editsTo(mode, proposal));
  }
}
