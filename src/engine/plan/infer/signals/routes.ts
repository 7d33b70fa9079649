import { entryOf, unique } from '../../../base/collections';
import { onlyTests, quote, type Signal, type Subject } from '../evidence';
import { cached, captures } from '../../scan';

/**
 * Matches a route definition in Express-style routers, Flask, FastAPI, Go, Axum, Spring or Laravel.
 */
const SERVED =
  /(?:(?:\b(?:app|\w*[rR]outer?s?|server|fastify|mux|bp|[re])(?:\.|::)|@\w+\.|^[ \t]*\.)(?:get|post|put|patch|delete|all|route|handle(?:func)?)|@\w+Mapping)\(\s*['"`](?:[A-Z]+ )?(\/[^'"`\s]*)/gim;
/** Matches a route in prose, such as "POST /api/loans". */
const IN_PROSE = /\b(?:GET|POST|PUT|PATCH|DELETE)`? `?(\/[\w/:{}[\]<>$-]+)/g;
/** A string that is a path, or ends in one after a host or a variable. */
const CALLED = /(?:['"`}]|\/\/[\w.:-]{1,80})(\/[a-z][\w/:{}[\]<>$.%-]{0,200})/g;
/** Next.js, SvelteKit and Nuxt serve a file at its path. */
const FILE_ROUTE =
  /(?:^|\/)(?:(?:app|routes)(\/.+)\/(?:route|\+server)|(?:pages|server)(\/api\/.+?)(?:\/index)?(?:\.(?:get|post|put|patch|delete))?)\.[jt]s$/;

/** Normalizes a route: `/api/v1/loans/:id` and `/loans/${loan.id}` both become `['loans', '*']`. */
const segmentsOf = (route: string) =>
  route
    .split('/')
    .filter((segment) => !/^(api|v\d+|\(.*\)|)$/.test(segment))
    .map((segment) => (/^[:{[<$%\d]/.test(segment) ? '*' : segment.replace(/\$?\{.*/, '')));

const nameOf = (segments: string[]) => segments.findLast((segment) => segment !== '*');

/**
 * Whether a call matches a route. A router is often mounted under a prefix that only its callers
 * include.
 */
const reaches = (called: string[], served: string[]) =>
  served.length <= called.length &&
  served.every((each, at) => each === '*' || each === called.at(at - served.length));

const servedIn = cached(({ code }) => captures(code, SERVED));
const describedIn = cached(({ name, prose }) => captures(`${name}\n${prose}`, IN_PROSE));
const calledIn = cached(({ name, prose, code }) =>
  unique([IN_PROSE, CALLED].flatMap((kind) => captures(`${name}\n${prose}\n${code}`, kind))),
);

const MOST_NAMESAKES = 20;

/**
 * A task that calls a route waits for the earlier task that serves it, or first mentions it. This is
 * a guess, since a client is usually written and tested without its server.
 */
export const routes: Signal = function* (subjects) {
  const byName = new Map<string | undefined, { segments: string[]; need: Subject }[]>();
  const serving = (called: string[]) =>
    unique(called)
      .flatMap((name) => byName.get(name)?.slice(-MOST_NAMESAKES) ?? [])
      .filter(({ segments }) => reaches(called, segments));
  for (const subject of subjects) {
    const inFiles = subject.writes.flatMap((path) => FILE_ROUTE.exec(path)?.slice(1) ?? []);
    const served = onlyTests(subject)
      ? []
      : [...servedIn(subject.scan), ...inFiles.filter(Boolean)];
    for (const route of calledIn(subject.scan).filter((each) => !served.includes(each))) {
      for (const { need } of serving(segmentsOf(route))) {
        yield { subject, need, reason: `calls ${quote(route)}`, isGuess: true };
      }
    }
    const spoken = onlyTests(subject) ? [] : describedIn(subject.scan);
    const added = [...served, ...spoken.filter((each) => serving(segmentsOf(each)).length === 0)];
    for (const segments of unique(added).map(segmentsOf)) {
      entryOf(byName, nameOf(segments), () => []).push({ segments, need: subject });
    }
  }
};
