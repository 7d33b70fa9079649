import { OLDEST_GIT } from '../../support/programs';
import { describeOnGit } from './versions';

describeOnGit(OLDEST_GIT, 'files');
