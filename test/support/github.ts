// The real `gh`, a bare repository as the remote, and a loopback server as GitHub's API.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, dirname, join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import which from 'which';
import { gitIn, scratchFolder } from './repo';

const GH_VERSION = '2.102.0';
/** The one host to which gh speaks plain HTTP, so the server can stand in as its proxy. */
const HOST = 'github.localhost';
const WEB = `http://${HOST}/acme/app`;

/** The folder that holds gh, which is installed into `.cache/` if need be. */
export function ghFolder() {
  const prefix = resolve(__dirname, '../../.cache/gh');
  const cached = join(prefix, 'bin');
  if (existsSync(join(cached, 'gh'))) return cached;
  const installed = which.sync('gh', { nothrow: true });
  if (installed) return dirname(installed);
  if (!which.sync('micromamba', { nothrow: true })) {
    throw new Error('This needs gh, or micromamba to fetch it, on PATH.');
  }
  console.error(`Installing gh ${GH_VERSION} from conda-forge into .cache/`);
  const channel = ['--override-channels', '-c', 'conda-forge'];
  execFileSync('micromamba', ['create', '-qy', '-p', prefix, ...channel, `gh=${GH_VERSION}`]);
  return cached;
}

/** Gives `repo` an `origin` with its `main`. Call `close` when done. */
export async function hostOnGitHub(repo) {
  const remote = gitIn(scratchFolder('remote'));
  remote('init', '-q', '--bare', '-b', 'main');
  // Git pushes to the bare repository; gh reads the other address to learn whose it is.
  repo.git('remote', 'add', 'origin', `${WEB}.git`);
  repo.git('remote', 'set-url', '--push', 'origin', remote('rev-parse', '--absolute-git-dir'));
  repo.git('push', '-q', 'origin', 'main');

  const github = {
    remote,
    branches: () => remote('for-each-ref', '--format=%(refname:short)').split('\n'),
    pulls: [],
    requests: 0,
    /** The owner of the repository that `acme/app` is a fork of. */
    forkOf: null,
    /** Whether `acme` is an organization, whose fork only the REST API can name as a head. */
    isOrganization: false,
    /** Awaited when a pull request has been stored, before gh hears of it. */
    afterCreating: async () => {},
    /** Gives a message to turn a pull request down with. */
    objection: () => null,
  };

  async function create(input) {
    const { headRefName: label, baseRefName: base, title, body, repositoryId: owner } = input;
    const head = owner === 'acme' ? label : /^acme:(.*)/.exec(label)?.[1];
    const absent = [head, base].find((name) => !github.branches().includes(name));
    const empty = !absent && remote('rev-list', `${base}..${head}`) === '';
    const message =
      github.objection(input) ??
      (body.length > 65_536 || title.length > 256 ? 'The body or the title is too long' : null) ??
      (absent ? `${absent} must be a branch` : empty && `No commits between ${base} and ${head}`);
    if (message) return { errors: [{ type: 'UNPROCESSABLE', message }] };
    const number = github.pulls.length + 1;
    const pull = {
      id: `PR_${number}`,
      number,
      url: `http://${HOST}/${owner}/app/pull/${number}`,
      head,
      base,
    };
    github.pulls.push({ ...pull, title, body });
    await github.afterCreating(pull);
    return { data: { createPullRequest: { pullRequest: { id: pull.id, url: pull.url } } } };
  }

  function answer({ query, variables }) {
    const owner = variables?.owner ?? /owner: "(\w+)"/.exec(query)?.[1] ?? 'acme';
    if (owner !== 'acme' && owner !== github.forkOf) {
      return { errors: [{ type: 'NOT_FOUND', message: `No repository of ${owner}` }] };
    }
    if (query.includes('createPullRequest')) {
      const isRefused = github.isOrganization && variables.input.repositoryId !== 'acme';
      return isRefused
        ? { errors: [{ message: 'Head ref must be a branch' }] }
        : create(variables.input);
    }
    if (query.includes('pullRequests(')) {
      const nodes = github.pulls
        .filter(({ head }) => head === variables.headRefName)
        .map(({ id, number, url, head, base }) => {
          return { id, number, url, state: 'OPEN', headRefName: head, baseRefName: base };
        });
      return { data: { repository: { pullRequests: { nodes } } } };
    }
    const repository = {
      id: owner,
      name: 'app',
      owner: { login: owner },
      isFork: owner === 'acme' && github.forkOf !== null,
      isInOrganization: github.isOrganization,
      viewerPermission: 'WRITE',
      defaultBranchRef: { name: 'main' },
    };
    return { data: { repository, repo_000: repository, viewer: { login: 'acme' } } };
  }

  /** The REST endpoint for the pull requests of `forkOf`. Returns a status and a body. */
  async function answerRest(request, query) {
    const openFor = (label) =>
      github.pulls
        .filter(({ head }) => `acme:${head}` === label)
        .map(({ url }) => ({ html_url: url }));
    if (request.method === 'GET') return [200, openFor(query.get('head'))];
    const { head, head_repo, base, ...rest } = await json(request);
    const invalid = (message) => [422, { message: 'Validation Failed', errors: [{ message }] }];
    if (head_repo !== 'acme/app') return invalid('The head is invalid');
    if (openFor(head).length > 0) return invalid(`A pull request already exists for ${head}.`);
    const { errors } = await create({
      ...rest,
      headRefName: head,
      baseRefName: base,
      repositoryId: github.forkOf,
    });
    return errors ? invalid(errors[0].message) : [201, openFor(head)[0]];
  }

  const server = createServer(async (request, response) => {
    github.requests++;
    const { host, pathname, searchParams } = new URL(request.url, WEB);
    const isRest = pathname === `/repos/${github.forkOf}/app/pulls`;
    if (host !== `api.${HOST}` || !(isRest || pathname === '/graphql'))
      return response.writeHead(404).end();
    if (request.headers.authorization !== 'token dummy') return response.writeHead(401).end();
    const [status, result] = isRest
      ? await answerRest(request, searchParams)
      : [200, await answer(await json(request))];
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(result));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy = `http://127.0.0.1:${server.address().port}`;
  const home = scratchFolder('home');
  return Object.assign(github, {
    /** A whole environment, so that no login of the person who runs the tests can be used. */
    env: {
      PATH: [ghFolder(), process.env.PATH].join(delimiter),
      SystemRoot: process.env.SystemRoot,
      HOME: home,
      USERPROFILE: home,
      GH_CONFIG_DIR: home,
      GH_HOST: HOST,
      GH_TOKEN: 'dummy',
      GH_TELEMETRY: 'false',
      HTTP_PROXY: proxy,
      HTTPS_PROXY: proxy,
    },
    disconnect: () => server.closeAllConnections(),
    close() {
      server.closeAllConnections();
      server.close();
    },
  });
}
