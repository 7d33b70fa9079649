# An image for the docker and kubernetes runners. Add what your `setup` and `verify` need.
FROM node:22-bookworm-slim

RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git \
  && rm -rf /var/lib/apt/lists/*

# Keep the agents that you use.
RUN npm install --global \
  @anthropic-ai/claude-code@2.1.358 \
  @openai/codex@0.177.3 \
  @google/gemini-cli@0.72.0

# The base image's `node` user. Kubernetes can only tell from a number that it is not root.
USER 1000
