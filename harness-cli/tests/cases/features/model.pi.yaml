tests:
  - name: the user aborts the text
    script:
      - { when: One, then: [{ says: Well, abort: true }], expect: { messages: { $last: { text: Well, stopReason: aborted } } } }
      - { when: Two, then: [{ says: Fine. }] }
  - name: the user aborts a tool
    script:
      - when: Wait
        then: [{ calls: bash, with: { command: sleep 600 }, abort: true, expect: { isError: true } }]
      - { when: Again, then: [{ says: Fine. }] }
  - name: a stalled stream is retried
    settings: { httpIdleTimeoutMs: 100 }
    script: [{ when: Hello, then: [{ fails: stall }, { says: Back. }] }]
    expect: { retries: 1 }
  - name: an overflow compacts and tries again
    settings: { compaction: { keepRecentTokens: 1 } }
    script:
      - { when: One, then: [{ says: First. }] }
      - { when: Two, then: [{ fails: overflow }, { says: Second. }] }
    expect: { compactions: 1 }
  - name: a scripted fault and its exit code are no failure
    modes: [print]
    script: [{ when: Hello, then: [{ fails: { status: 401, message: no key } }] }]
    expect: { exitCode: 1, stderr: { $contains: no key }, messages: { $last: { stopReason: error } } }
  - name: a prompt that looks like a flag is a prompt
    modes: [print]
    script: [{ when: --help, then: [{ says: No., sees: { text: --help } }] }]
