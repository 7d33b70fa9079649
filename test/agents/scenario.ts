// The process that `offline` starts, with a scratch HOME and an environment built from nothing.
import { execFile } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startJob } from '../../src/engine/jobs/launch';
import { jobLog } from '../../src/engine/jobs/records';
import { stopJob, watchJob } from '../../src/engine/jobs/watch';
import { writeFiles } from '../support/repo';
import { until } from '../support/until';
import { startModel } from './model';

const home = process.env.HOME;
const DUMMY_KEY = 'dummy-key-for-the-mock';

function pointAgentsAt(url, loggedIn) {
  Object.assign(process.env, {
    ANTHROPIC_BASE_URL: url,
    GOOGLE_GEMINI_BASE_URL: url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_TELEMETRY: '1',
    CLAUDE_CODE_MAX_RETRIES: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    COPILOT_OFFLINE: 'true',
    COPILOT_AUTO_UPDATE: 'false',
    COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
    ...(loggedIn && {
      COPILOT_PROVIDER_API_KEY: DUMMY_KEY,
      ANTHROPIC_API_KEY: DUMMY_KEY,
      CODEX_API_KEY: DUMMY_KEY,
      GEMINI_API_KEY: DUMMY_KEY,
    }),
  });
  writeFiles(home, {
    '.codex/config.toml': `
      model_provider = "mock"
      check_for_update_on_startup = false
      analytics.enabled = false
      features.plugins = false
      # The scratch repositories are in there, and must be as far out of its reach as real ones.
      sandbox_workspace_write.exclude_slash_tmp = true
      [model_providers.mock]
      name = "mock"
      base_url = "${url}/v1"
      env_key = "CODEX_API_KEY"
      request_max_retries = 0
      stream_max_retries = 1`,
    '.config/opencode/opencode.json': JSON.stringify({
      model: 'mock/priced',
      share: 'disabled',
      agent: { title: { disable: true } },
      provider: {
        mock: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${url}/v1`, apiKey: DUMMY_KEY },
          models: {
            priced: { cost: { input: 2, output: 10 }, limit: { context: 200_000, output: 8000 } },
            unpriced: { limit: { context: 200_000, output: 8000 } },
          },
        },
      },
    }),
    '.gemini/settings.json': JSON.stringify({
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 2 },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      security: { auth: { selectedType: 'gemini-api-key' } },
    }),
  });
}

/** Gives Claude Code a dummy subscription in place of its key. */
function subscribe(url) {
  delete process.env.ANTHROPIC_API_KEY;
  // As a proxy the mock lets nothing through, so a look-up of the account ends there too.
  Object.assign(process.env, {
    CLAUDE_CODE_OAUTH_TOKEN: DUMMY_KEY,
    HTTPS_PROXY: url,
    NO_PROXY: '127.0.0.1',
  });
}

/** Leaves each agent as a person does who has used it in this checkout before. */
function trust(checkout) {
  writeFiles(home, {
    '.claude.json': JSON.stringify({
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [DUMMY_KEY.slice(-20)] },
      projects: { [checkout]: { hasTrustDialogAccepted: true } },
    }),
    '.gemini/trustedFolders.json': JSON.stringify({ [checkout]: 'TRUST_FOLDER' }),
  });
  const project = `\n[projects.${JSON.stringify(checkout)}]\ntrust_level = "trusted"\n`;
  appendFileSync(join(home, '.codex/config.toml'), project);
}

function distrust(checkout) {
  writeFiles(home, {
    '.gemini/trustedFolders.json': JSON.stringify({ [checkout]: 'DO_NOT_TRUST' }),
  });
  const project = `\n[projects.${JSON.stringify(checkout)}]\ntrust_level = "untrusted"\n`;
  appendFileSync(join(home, '.codex/config.toml'), project);
}

async function runJob(job) {
  const progress = [];
  await startJob(job);
  const status = await watchJob(job.folder, (update) => progress.push(update));
  return { ...status, progress, log: readFileSync(jobLog(job.folder), 'utf8') };
}

/** Each further turn carries on the session of the one before. `stopAt` is a file to stop it at. */
async function runTurns(first, turns) {
  const results = [];
  for (const [index, { message, session, stopAt, ...more }] of turns.entries()) {
    const resume = message && { message, session: session ?? results.at(-1).session };
    const prompt = [first.work.prompt, message].filter(Boolean).join('\n\n');
    const folder = `${first.folder}-${index}`;
    const stopping =
      stopAt &&
      until(stopAt, () => existsSync(join(first.cwd, stopAt))).then(() => stopJob(folder));
    results.push(
      await runJob({ ...first, ...more, folder, work: { ...first.work, prompt, resume } }),
    );
    await stopping;
  }
  return { turns: results };
}

const runCommand = ([program, ...args], cwd) =>
  new Promise((resolve) => {
    execFile(program, args, { cwd }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ).stdin.end();
  });

async function perform({ job, turns, command, dialogue, cwd }) {
  if (job) return turns ? runTurns(job, turns) : runJob(job);
  if (!dialogue) return runCommand(command, cwd);
  return (await import('./person')).atTerminal(command, cwd, dialogue);
}

async function main({
  scripts = {},
  loggedIn = true,
  homeFiles = {},
  subscribed,
  trusted,
  untrusted,
  ...what
}) {
  const model = await startModel(scripts);
  pointAgentsAt(model.url, loggedIn);
  if (trusted) trust(trusted);
  if (untrusted) distrust(untrusted);
  if (subscribed) subscribe(model.url);
  writeFiles(home, homeFiles);
  const result = await perform(what);
  writeFileSync(
    join(home, 'result.json'),
    JSON.stringify({
      ...result,
      requests: model.requests,
      firstBody: model.bodies.find((body) => body.includes('"tools"')),
    }),
  );
  process.exit();
}

void main(JSON.parse(readFileSync(join(home, 'scenario.json'), 'utf8')));
