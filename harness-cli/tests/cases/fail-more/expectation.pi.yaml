tests:
  - name: an option that is not offered => selects "staging", but the dialog offers
    extensions: [../ext/dialogs.ts]
    mockUI: { select: staging }
    script: [{ when: /interview }]
  - name: a field that the call lacks => the call's input has no `comand`
    mockTools: { bash: "{{input.comand}}" }
    script: [{ when: Go, then: [{ calls: bash, with: { command: ls } }, { says: Done. }] }]
  - name: what the model saw => the request's text was
    script: [{ when: Hello, then: [{ says: Hi., sees: { text: Goodbye } }] }]
  - { name: a file that is not JSON => it is not JSON, files: { a.json: "{" }, expect: { json: { a.json: null } } }
  - { name: a folder is not a missing file => is not a file, files: { build/a: x }, expect: { files: { build: null } } }
  - { name: an operator on a missing file under $not => needs text, expect: { files: { a: { $not: { $contains: x } } } } }
  - { name: nothing to compact => keepRecentTokens, script: [{ do: compact }] }
  - { name: nothing to fork => no prompt to go back to, script: [{ do: fork }] }
  - { name: a missing file with brackets => matches, expect: { files: { "app/[id].ts": { $not: null } } } }
