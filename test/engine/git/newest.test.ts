import { NEWEST_GIT } from '../../support/programs';
import { describeOnGit } from './versions';

describeOnGit(NEWEST_GIT, 'reftable');
