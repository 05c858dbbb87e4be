tests:
  - name: pirate.ts
    extensions: ["{{pi}}/examples/extensions/pirate.ts"]
    script:
      - { when: "/pirate", expect: { ui: { $contains: { args: { $first: { $contains: "enabled" } } } } } }
      - { when: "Go", then: [{ says: Done., sees: { system: { $contains: PIRATE } } }] }
      - { when: "/pirate", expect: { ui: { $contains: { args: { $first: { $contains: "disabled" } } } } } }
      - { when: "Go", then: [{ says: Done., sees: { system: { $not: { $contains: PIRATE } } } }] }
  - name: session-name.ts
    extensions: ["{{pi}}/examples/extensions/session-name.ts"]
    script:
      - { when: "/session-name", expect: { ui: { $contains: { args: { $first: { $contains: "No session" } } } } } }
      - { when: "/session-name mine", expect: { ui: { $contains: { args: { $first: { $contains: "named: mine" } } } } } }
      - { when: "/session-name", expect: { ui: { $contains: { args: { $first: { $contains: "Session: mine" } } } } } }
  - name: bookmark.ts
    extensions: ["{{pi}}/examples/extensions/bookmark.ts"]
    script:
      - { when: "/bookmark", expect: { ui: { $contains: { args: { $first: { $contains: "No assistant" } } } } } }
      - { when: Go, then: [{ says: Done. }] }
      - { when: "/bookmark here", expect: { ui: { $contains: { args: { $first: { $contains: "as: here" } } } } } }
      - { when: "/unbookmark", expect: { ui: { $contains: { args: { $first: { $contains: "Removed" } } } } } }
      - { when: "/unbookmark", expect: { ui: { $contains: { args: { $first: { $contains: "No bookmarked" } } } } } }
  - name: event-bus.ts
    extensions: ["{{pi}}/examples/extensions/event-bus.ts"]
    script:
      - { when: "/emit hi", expect: { ui: { $contains: { args: { $first: { $contains: "command: hi" } } } } } }
  - name: hidden-thinking-label.ts
    extensions: ["{{pi}}/examples/extensions/hidden-thinking-label.ts"]
    script:
      - { when: "/thinking-label hm", expect: { ui: { $contains: { args: { $first: { $contains: "set to: hm" } } } } } }
      - { when: "/thinking-label", expect: { ui: { $contains: { args: { $first: { $contains: "reset" } } } } } }
  - name: timed-confirm.ts
    extensions: ["{{pi}}/examples/extensions/timed-confirm.ts"]
    mockUI: { confirm: [true, false, true, false], select: [1, null] }
    script:
      - { when: "/timed", expect: { ui: { $contains: { args: { $first: { $contains: "Confirmed by" } } } } } }
      - { when: "/timed", expect: { ui: { $contains: { args: { $first: { $contains: "Cancelled" } } } } } }
      - { when: "/timed-select", expect: { ui: { $contains: { args: { $first: { $contains: "Option B" } } } } } }
      - { when: "/timed-select", expect: { ui: { $contains: { args: { $first: { $contains: "cancelled" } } } } } }
      - { when: "/timed-signal", expect: { ui: { $contains: { args: { $first: { $contains: "Confirmed by" } } } } } }
      - { when: "/timed-signal", expect: { ui: { $contains: { args: { $first: { $contains: "Cancelled by" } } } } } }
  - name: dynamic-tools.ts
    extensions: ["{{pi}}/examples/extensions/dynamic-tools.ts"]
    script:
      - { when: "/add-echo-tool", expect: { ui: { $contains: { args: { $first: { $contains: "Usage" } } } } } }
      - { when: "/add-echo-tool shout", expect: { ui: { $contains: { args: { $first: { $contains: "Registered" } } } } } }
      - { when: "/add-echo-tool shout", expect: { ui: { $contains: { args: { $first: { $contains: "already" } } } } } }
      - when: Go
        then:
          - { calls: shout, with: { message: hi }, expect: { text: "[shout] hi" } }
          - says: Done.
  - name: send-user-message.ts
    extensions: ["{{pi}}/examples/extensions/send-user-message.ts"]
    script:
      - { when: "/ask", expect: { ui: { $contains: { args: { $first: { $contains: "Usage" } } } } } }
      - { when: "/ask asked", then: [{ says: Done., sees: { text: { $contains: asked } } }] }
      - { when: "/steer", expect: { ui: { $contains: { args: { $first: { $contains: "Usage" } } } } } }
      - { when: "/steer steered", then: [{ says: Done., sees: { text: { $contains: steered } } }] }
      - { when: "/followup", expect: { ui: { $contains: { args: { $first: { $contains: "Usage" } } } } } }
      - { when: "/followup followuped", then: [{ says: Done., sees: { text: { $contains: followuped } } }] }
      - { when: "/askwith", expect: { ui: { $contains: { args: { $first: { $contains: "Usage" } } } } } }
      - { when: "/askwith askwithed", then: [{ says: Done., sees: { text: { $contains: askwithed } } }] }
  - name: trigger-compact.ts
    extensions: ["{{pi}}/examples/extensions/trigger-compact.ts"]
    settings: { compaction: { keepRecentTokens: 1 } }
    model: { contextWindow: 1000000 }
    script:
      - { when: "/trigger-compact", expect: { ui: { $contains: { args: { $first: { $contains: "failed" } } } } } }
      - { when: Go, then: [{ says: Done. }] }
      - { when: Go, then: [{ says: Done. }] }
      - { when: "/trigger-compact", expect: { ui: { $contains: { args: { $first: { $contains: "completed" } } } } } }
  - name: reload-runtime.ts
    extensions: ["{{pi}}/examples/extensions/reload-runtime.ts"]
    # Its tool takes another course in each version of Pi, and its command does not.
    script: [{ when: /reload-runtime }]
    expect: { tools: [reload_runtime], commands: [reload-runtime] }
  - name: shutdown-command.ts
    extensions: ["{{pi}}/examples/extensions/shutdown-command.ts"]
    script:
      - when: Go
        then:
          - { calls: deploy_and_exit, with: { environment: staging }, expect: { updates: { $len: 2 } } }
          - says: Done.
  - name: hello.ts
    extensions: ["{{pi}}/examples/extensions/hello.ts"]
    script:
      - when: Go
        then:
          - { calls: hello, with: { name: Ada }, expect: { text: "Hello, Ada!" } }
          - says: Done.
  - name: bash-spawn-hook.ts
    extensions: ["{{pi}}/examples/extensions/bash-spawn-hook.ts"]
    files: { ~/.profile: "" }
    script:
      - when: Go
        then:
          - { calls: bash, with: { command: printf $PI_SPAWN_HOOK }, expect: { text: "1" } }
          - says: Done.
