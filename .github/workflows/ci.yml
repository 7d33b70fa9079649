name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - run: npm ci --ignore-scripts
      - run: npm run lint
      - run: npm run typecheck

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [20]
        include:
          - { os: ubuntu-latest, node: 24 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # VS Code needs a display, which the Linux runner lacks.
      - if: runner.os == 'Linux'
        run: xvfb-run --auto-servernum npm test
      - if: runner.os != 'Linux'
        run: npm test

  # The `test` job runs these too. Here they answer in minutes, and apart from the editor's tests.
  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - run: node bootstrap.mjs
      - run: node --import tsx test/support/runner/main.ts test/platforms

  runners:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      PLANLOOM_TEST_IMAGE: planloom-example:1
      PLANLOOM_TEST_DOCKER_HOST: unix:///var/run/docker.sock
      PLANLOOM_TEST_KUBECONFIG: /tmp/kind.conf
      PLANLOOM_TEST_CONTEXT: kind-planloom
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - run: docker build --tag "$PLANLOOM_TEST_IMAGE" examples/runners
      # GitHub's Ubuntu image has kind and kubectl.
      - run: kind create cluster --name planloom --config .github/kind.yml --kubeconfig "$PLANLOOM_TEST_KUBECONFIG" --wait 5m
      - run: kind load docker-image --name planloom "$PLANLOOM_TEST_IMAGE"
      - run: npm test -- test/runners
