name: asks before sudo
extensions: [gate.ts]
mockTools: { bash: "ran {{input.command}}" }
mockUI: { confirm: false }
script:
  - when: Clean up
    then:
      - calls: bash
        with: { command: sudo rm -r build }
        expect: { outcome: blocked, blockReason: Not allowed }
      - says: Stopped.
expect:
  ui: [{ method: confirm, returnValue: false }]
