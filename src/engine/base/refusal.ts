import type { Diagnostic } from './diagnostic';
import { positionsIn, type Position } from './text';

/** One reason for a refusal, with its location if it has one. */
export interface Problem {
  message: string;
  code?: string;
  place?: { file: string } & Position;
}

/** Thrown before anything was started or changed. */
export class Refusal extends Error {
  readonly problems: Problem[];

  constructor(problems: string | Problem[]) {
    const list = typeof problems === 'string' ? [{ message: problems }] : problems;
    super(list.map(describeProblem).join('\n'));
    this.name = 'Refusal';
    this.problems = list;
  }
}

export const describeProblem = ({ place, message }: Problem) =>
  place ? `${place.file}:${place.line}:${place.column}: ${message}` : message;

export function problemsIn(file: string, text: string, diagnostics: Diagnostic[]): Problem[] {
  const positionOf = positionsIn(text);
  return diagnostics.map(({ code, message, span }) => ({
    code,
    message,
    place: { file, ...positionOf(span.start) },
  }));
}

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : String(error);
