extensions: [../ext/sloppy.ts]
tests:
  - name: a copy of a tool under another name has its own mock
    mockTools: { alias: mocked }
    script:
      - when: /alias
      - { when: Go, then: [{ calls: alias }, { calls: real }, { says: Done. }] }
    expect: { toolCalls: [{ text: mocked }, { text: really ran }] }
  - name: an entry that a new session is set up with is recorded once
    script: [{ when: /fresh }, { do: reload }]
    expect: { entries: [{ customType: fresh, data: 1 }] }
  - name: another HOME does not hide the model
    env: { HOME: "{{cwd}}" }
    script: [{ when: Hello, then: [{ says: Hi. }] }]
