tests:
  - { name: a missing file => cannot load the extension, extensions: [nowhere.ts] }
  - { name: an empty folder => Pi loaded nothing, skills: ["{{pi}}/docs/images"] }
  - { name: with no turn => not-there, modes: [print], extensions: [../ext/bad-import.ts] }
  - { name: a misspelt flag => did you mean `level`, modes: [session, rpc], extensions: [../ext/lifecycle.ts], flags: { levle: x } }
