extensions: [../ext/lifecycle.ts]
script: [{ when: Hello, then: [{ says: Hi. }] }]
tests:
  - { name: a start-up dialog => an RPC client cannot answer, modes: [rpc], env: { FAULT: startup-dialog } }
  - { name: an unhandled rejection => nobody caught this, env: { FAULT: rejection } }
  - { name: an exit with code 0 => without shutting down, modes: [json], env: { FAULT: quiet-exit } }
  - { name: a turn after a shutdown => Pi has shut down, script: [{ when: /bye }, { when: /flags }] }
