# Both commands are git aliases for the scripts in tools/, since git has a shell on every system.
configVersion: 1
planloom:
  agent: stand-in # in a real project: claude, codex, gemini…
  agents:
    stand-in: { command: [git, stand-in], estimateUSD: 0 }
  verify: git check-links # must pass before a task lands
