// A worker takes whichever file is next, so no file may leave its variables to another.
let before;

export const mochaHooks = {
  beforeAll() {
    before = { ...process.env };
  },
  afterAll() {
    for (const name of Object.keys(process.env)) if (!(name in before)) delete process.env[name];
    Object.assign(process.env, before);
  },
};
