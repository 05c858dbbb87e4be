modes: [session, rpc]
tests:
  - name: the user changes the model, steers, follows up and runs commands
    models: [{ id: acme/deep, reasoning: true, images: true, api: anthropic-messages }]
    mockTools: { read: text }
    script:
      - { do: model, to: acme/deep }
      - { do: thinking, level: low }
      - { do: bash, command: echo shown }
      - { do: bash, command: echo secret, hidden: true }
      - when: Look
        images: data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==
        then:
          - says: One moment.
            calls: read
            with: { path: a }
            sees: { model: acme/deep, text: { $contains: shown, $not: { $contains: secret } }, payload: { thinking: { type: enabled } } }
            meanwhile: [{ steer: Be brief }, { followUp: And then? }]
          - { says: Brief., sees: { messages: { $last: { text: Be brief } } } }
          - { says: Cut sh, stop: length, sees: { messages: { $last: { text: And then? } } } }
    expect: { messages: { $contains: { text: One moment. }, $last: { stopReason: length } } }
  - name: the user goes back in the tree, and forks at a prompt
    script:
      - { when: One, then: [{ says: First. }] }
      - { when: Two, then: [{ says: Second. }] }
      - { do: tree, to: First. }
      - { when: Three, then: [{ says: Third., sees: { text: "One\nFirst.\nThree" } }] }
      - { do: fork, at: Three }
      - { when: Four, then: [{ says: Fourth., sees: { text: "One\nFirst.\nFour" } }] }
  - name: Escape aborts a reply
    modes: [tui]
    script: [{ when: Go, then: [{ says: On and on, meanwhile: [{ do: press, keys: Escape }] }] }]
    expect: { messages: { $last: { stopReason: aborted } } }
