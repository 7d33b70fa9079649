import type { Config } from '../../plan/config/config';

export const RUNNERS = ['local', 'docker', 'kubernetes'] as const;

export const usesContainers = ({ planloom }: Config) => (planloom.runner ?? 'local') !== 'local';
