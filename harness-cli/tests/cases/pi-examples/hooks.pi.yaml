tests:
  - name: input-transform.ts
    extensions: ["{{pi}}/examples/extensions/input-transform.ts"]
    clock: 2031-05-01T12:00:00Z
    script:
      - { when: "ping", expect: { ui: { $contains: { args: { $first: { $contains: "pong" } } } } } }
      - { when: "time", expect: { ui: { $contains: { args: { $first: { $contains: "2031" } } } } } }
      - { when: "?quick  ", expect: { ui: { $contains: { args: { $first: { $contains: "Usage" } } } } } }
      - { when: "?quick why", then: [{ says: Done., sees: { text: { $contains: briefly } } }] }
      - { when: Go, then: [{ says: Done. }] }
  - name: inline-bash.ts
    extensions: ["{{pi}}/examples/extensions/inline-bash.ts"]
    script:
      - { when: "It is !{echo noon}", then: [{ says: Done., sees: { text: It is noon } }] }
      - { when: "!{echo no >&2; exit 1}", then: [{ says: Done., sees: { messages: { $last: { text: "no" } } } }] }
      - { when: Go, then: [{ says: Done. }] }
  - name: status-line.ts
    extensions: ["{{pi}}/examples/extensions/status-line.ts"]
    script:
      - { when: Go, then: [{ says: Done. }] }
    expect: { ui: { $last: { args: { $last: { $contains: Turn 1 complete } } } } }
  - name: model-status.ts
    extensions: ["{{pi}}/examples/extensions/model-status.ts"]
    models: [acme/cheap]
    script:
      - { do: model, to: acme/cheap, expect: { ui: { $contains: { args: { $first: { $contains: "Model: acme/cheap" } } } } } }
  - name: permission-gate.ts
    extensions: ["{{pi}}/examples/extensions/permission-gate.ts"]
    modes: [session, print]
    mockUI: { select: "No" }
    script:
      - when: Go
        then:
          - { calls: bash, with: { command: sudo ls }, expect: { outcome: blocked } }
          - says: Done.
      - when: Go
        then:
          - { calls: bash, with: { command: "true" }, expect: { outcome: ok } }
          - says: Done.
  - name: protected-paths.ts
    extensions: ["{{pi}}/examples/extensions/protected-paths.ts"]
    script:
      - when: Go
        then:
          - { calls: write, with: { path: .env, content: x }, expect: { outcome: blocked } }
          - says: Done.
      - when: Go
        then:
          - { calls: write, with: { path: a, content: x }, expect: { outcome: ok } }
          - says: Done.
      - when: Go
        then:
          - { calls: read, with: { path: a }, expect: { text: x } }
          - says: Done.
  - name: confirm-destructive.ts
    extensions: ["{{pi}}/examples/extensions/confirm-destructive.ts"]
    mockUI: { confirm: [false, true], select: 1 }
    script:
      - { when: Go, then: [{ says: Done. }] }
      - { do: fork, expect: { ui: { $contains: { args: { $first: { $contains: "Fork cancelled" } } } } } }
      - { do: newSession, expect: { ui: { $contains: { args: { $first: { $contains: "Clear cancelled" } } } } } }
      - do: newSession
  - name: dirty-repo-guard.ts
    extensions: ["{{pi}}/examples/extensions/dirty-repo-guard.ts"]
    mockUI: { select: 1 }
    mockCommands: { git: [{ stdout: " M a" }, { stdout: "" }, { exitCode: 128 }] }
    script:
      - { when: Go, then: [{ says: Done. }] }
      - { do: fork, expect: { ui: { $contains: { args: { $first: { $contains: "Commit your changes" } } } } } }
      - { do: newSession, expect: { ui: [] } }
      - { do: newSession, expect: { ui: [] } }
  - name: auto-commit-on-exit.ts
    extensions: ["{{pi}}/examples/extensions/auto-commit-on-exit.ts"]
    mockCommands: { git: { stdout: " M a" } }
    script:
      - { when: Go, then: [{ says: Done. }] }
    expect: { spawns: { $last: { args: [commit, -m, "[pi] Done."] } } }
  - name: provider-payload.ts
    extensions: ["{{pi}}/examples/extensions/provider-payload.ts"]
    files: { .pi/keep: "" }
    script:
      - { when: Go, then: [{ says: Done., headers: { x-quota: "9" } }] }
    expect: { files: { .pi/provider-payload.log: { $contains: x-quota } } }
  - name: system-prompt-header.ts
    extensions: ["{{pi}}/examples/extensions/system-prompt-header.ts"]
    script:
      - { when: Go, then: [{ says: Done. }] }
    expect: { ui: [{ args: { $last: { $contains: chars } } }, { args: [system-prompt] }] }
  - name: widget-placement.ts
    extensions: ["{{pi}}/examples/extensions/widget-placement.ts"]
    expect: { ui: [{ args: { $first: widget-above } }, { args: { $last: { placement: belowEditor } } }] }
  - name: titlebar-spinner.ts
    extensions: ["{{pi}}/examples/extensions/titlebar-spinner.ts"]
    clock: 2031-05-01T12:00:00Z
    script:
      - when: Go
        then: [{ says: Done., meanwhile: [{ do: advance, ms: 160, expect: { ui: { $len: 2 } } }] }]
    expect: { leaks: [] }
  - name: claude-rules.ts
    extensions: ["{{pi}}/examples/extensions/claude-rules.ts"]
    files: { .claude/rules/a.md: A, .claude/rules/deep/b.md: B }
    script:
      - { when: "Go", then: [{ says: Done., sees: { system: { $contains: rules/deep/b.md } } }] }
  - name: dynamic-resources
    extensions: ["{{pi}}/examples/extensions/dynamic-resources"]
    expect: { skills: { $len: 1 } }
  - name: custom-compaction.ts
    extensions: ["{{pi}}/examples/extensions/custom-compaction.ts"]
    settings: { compaction: { keepRecentTokens: 1 } }
    models: [google/gemini-2.5-flash]
    script:
      - { when: Go, then: [{ says: Done. }] }
      - { when: Go, then: [{ says: Done. }] }
      - { do: compact, then: [{ says: In short., sees: { model: google/gemini-2.5-flash } }] }
      - { when: "Go", then: [{ says: Done., sees: { text: { $contains: In short. } } }] }
      - { do: compact, then: [{ says: " " }], expect: { ui: { $contains: { args: { $first: { $contains: "was empty" } } } } } }
  - name: project-trust.ts, with a note
    extensions: ["{{pi}}/examples/extensions/project-trust.ts"]
    modes: [tui]
    trust: ask
    mockUI: { select: 1, input: mine }
    expect: { ui: { $contains: { args: { $first: "Recorded demo note: mine" } } }, files: { ~/.pi/agent/trust.json: { $contains: "true" } } }
  - name: project-trust.ts, refused
    extensions: ["{{pi}}/examples/extensions/project-trust.ts"]
    modes: [tui]
    trust: ask
    mockUI: { select: 3, input: mine }
    expect: { ui: { $contains: { returnValue: Do not trust this session } }, files: { ~/.pi/agent/trust.json: null } }
  - name: project-trust.ts, with no user
    extensions: ["{{pi}}/examples/extensions/project-trust.ts"]
    trust: ask
    expect: { ui: { $contains: { args: { $first: { $contains: "project_trust fired" } } } } }
