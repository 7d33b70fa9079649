import { describeRunner } from './suite';
import { survivingTests } from './surviving';

describeRunner('kubernetes', 'surviving', survivingTests);
