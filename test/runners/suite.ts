import { describeOn, openHost } from './hosts';
import { projectOn } from './support';

/** A suite on one runner. `tests` gets the host, and a maker of projects that are cleared away. */
export function describeRunner(runner, title, tests, { hostForEach = false } = {}) {
  describeOn(runner, `The ${runner} runner: ${title}`, () => {
    let host;
    const projects = [];
    const [open, close] = hostForEach ? [beforeEach, afterEach] : [before, after];
    open(async () => (host = await openHost(runner)));
    afterEach(() => Promise.all(projects.map((project) => project.kill())));
    close(() => host?.close(projects.flatMap((project) => project.run() ?? [])));
    const project = (plan, options) => projects[projects.push(projectOn(host, plan, options)) - 1];
    tests({ host: () => host, project });
  });
}
