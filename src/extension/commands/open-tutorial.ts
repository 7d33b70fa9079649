import { openManual } from '../next-steps';

export const openTutorial = () => openManual('tutorial.md');
