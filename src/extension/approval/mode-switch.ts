import type { TextEdit } from '../../engine/base/text';
import type { Mode } from '../../engine/plan/graph/graph';
import type { Proposal } from '../../engine/run/view/proposal';
import type { ApprovalModel } from './messages';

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
    return critique.modes.find((choice) => choice.mode === mode)?.fix?.edits;
  }

  choices({ critique }: Proposal): ApprovalModel['modes'] {
    return critique.modes.map(({ mode, whyNot }) => ({
      mode,
      whyNot: this.texts.has(mode) ? null : whyNot,
    }));
  }
}
