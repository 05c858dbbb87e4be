export class Isolation {
  constructor() {}
  enter(cwd, env, argv) { for (const k of Object.keys(process.env)) delete process.env[k]; Object.assign(process.env, env); process.chdir(cwd); process.argv=[process.execPath, ...argv]; }
  async leave() { return "todo"; }
}
