extensions: [../ext/lifecycle.ts]
tests:
  - name: start-up and shutdown belong to no entry
    modes: [session, print]
    script:
      - { when: /note a, expect: { ui: [], entries: [{ customType: note, data: { text: a } }] } }
    expect: { ui: [{ args: [start startup] }, { args: [stop] }] }
  - name: a fork goes back to before the last prompt, and the record keeps everything
    modes: [session, rpc]
    script:
      - { when: One, then: [{ says: First. }] }
      - { when: Two, then: [{ says: Second. }] }
      - { do: fork, expect: { ui: { $contains: { args: [start fork] } } } }
      - { when: Three, then: [{ says: Third., sees: { text: "One\nFirst.\nThree" } }] }
    expect: { messages: { $len: 6 } }
  - name: the user compacts
    modes: [session, rpc]
    settings: { compaction: { keepRecentTokens: 1 } }
    model: { summary: THE GIST }
    script:
      - { when: One, then: [{ says: First. }] }
      - { when: Two, then: [{ says: Second. }] }
      - { do: compact, expect: { compactions: 1, requests: [] } }
      - { when: Three, then: [{ says: Third., sees: { text: { $contains: THE GIST } } }] }
  - name: an extension may cancel a compaction
    modes: [session, rpc]
    env: { FAULT: no-compaction }
    settings: { compaction: { keepRecentTokens: 1 } }
    script:
      - { when: One, then: [{ says: First. }] }
      - { when: Two, then: [{ says: Second. }] }
      - { do: compact, expect: { compactions: 0 } }
  - name: a timer starts the run
    script: [{ when: /later, then: [{ says: Here., sees: { text: From a timer } }] }]
  - name: a run that starts at start-up is scripted by a first wait
    env: { FAULT: startup-run }
    script: [{ do: wait, ms: 0, then: [{ says: Here., sees: { text: Unasked } }] }]
  - name: a wait can watch a file
    script: [{ when: /save soon }, { do: wait, until: { files: { saved.txt: soon } } }]
  - name: flags take text, and can be turned off
    modes: [session, rpc]
    flags: { loud: false, level: 1.50 }
    script: [{ when: /flags, expect: { ui: [{ args: [false 1.50] }] } }]
  - name: logging goes to stderr
    modes: [session, rpc]
    script: [{ when: /log é, expect: { stderr: "é\n" } }]
  - name: an extension may shut Pi down
    modes: [session, rpc]
    script: [{ when: /bye }]
    expect: { ui: { $last: { args: [stop] } } }
  - name: an error at shutdown passes once it is described
    env: { FAULT: shutdown }
    expect: { extensionErrors: { $contains: { event: session_shutdown } } }
  - name: a stand-in answers for a command
    mockCommands: { lint: [{ stdout: first, exitCode: 2 }, { stderr: second }] }
    script:
      - { when: /run lint, expect: { ui: [{ args: [{ $matches: '"stdout":"first".*"code":2' }] }] } }
      - { when: /run lint, expect: { ui: [{ args: [{ $contains: '"stderr":"second"' }] }] } }
    expect: { spawns: { $len: 2, $every: { command: lint, args: [-v], cwd: "{{cwd}}" } } }
