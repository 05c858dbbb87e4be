env: { SHARED: file, REPLACED: file }
files: { a/.hidden/1.json: '{"n":1}', ~/state.jsonl: "1\n2\n" }
tests:
  - name: a test adds to its file's variables and files
    env: { REPLACED: 007 }
    files: { a/2.json: '{"n":2}' }
    script:
      - when: Look
        then: [{ calls: bash, with: { command: echo $SHARED $REPLACED }, expect: { text: "file 007\n" } }, { says: Seen. }]
    expect:
      json: { a/**/*.json: [{ n: 1 }, { n: 2 }], ~/state.jsonl: [1, 2], "*.none": [], missing.json: null }
  - name: the system prompt, the tools and a fixture
    systemPrompt: Be brief.
    tools: [read]
    fixture: ../ext
    script:
      - when: Look
        then:
          - calls: read
            with: { path: "{{cwd}}/counter.mjs" }
            sees: { system: { $matches: ^Be brief\. }, tools: [read] }
            expect: { text: { $contains: counterCalls } }
          - says: Seen.
  - name: what is in the run's folders is loaded only on request
    files: &found
      AGENTS.md: HOUSE RULES
      ~/.pi/agent/skills/tidy/SKILL.md: "---\nname: tidy\ndescription: Tidies\n---\nTidy up.\n"
    script: [{ when: Hi, then: [{ says: Hi., sees: { system: { $not: { $contains: HOUSE RULES } } } }] }]
    expect: { skills: [] }
  - name: with discover, it is
    discover: true
    files: *found
    script: [{ when: Hi, then: [{ says: Hi., sees: { system: { $contains: HOUSE RULES } } }] }]
    expect: { skills: [tidy] }
  - name: a capture is escaped in a regular expression, and reaches a mock
    mockTools: { bash: [a.c, "again {{word}}"] }
    script:
      - when: Go
        then:
          - { calls: bash, with: { command: x }, capture: { word: ".+" } }
          - { calls: bash, with: { command: abc }, expect: { text: again a.c, input: { command: { $not: { $matches: "{{word}}" } } } } }
          - says: '\{{word}}'
    expect: { messages: { $last: { text: '\{{word}}' } } }
