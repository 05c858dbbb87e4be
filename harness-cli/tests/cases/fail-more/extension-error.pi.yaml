extensions: [../ext/lifecycle.ts]
tests:
  - { name: at shutdown => cannot flush, modes: [session, print], env: { FAULT: shutdown } }
  - { name: on the event bus => bad listener, script: [{ do: emit, channel: break }] }
  - { name: a count describes no error => cannot flush, env: { FAULT: shutdown }, expect: { extensionErrors: { $len: 1 } } }
  - name: describing one error does not excuse another => bad listener
    env: { FAULT: shutdown }
    script: [{ do: emit, channel: break }]
    expect: { extensionErrors: { $contains: { error: cannot flush } } }
