tests:
  - { name: an unknown command goes to the model => /nothing, script: [{ when: /nothing }] }
  - name: a run at start-up does not take the first turn's reply => Unasked
    extensions: [../ext/lifecycle.ts]
    env: { FAULT: startup-run }
    script: [{ when: Hello, then: [{ says: Hi. }] }]
  - name: a child does not take the parent's reply => a child agent asked the model
    extensions: [../ext/asks-model.ts]
    script: [{ when: /delegate alpha, then: [{ says: Mine. }] }]
  - name: a child that no script takes names the clause => child script 0
    extensions: [../ext/asks-model.ts]
    children: [{ match: { text: beta }, then: [{ says: B }] }]
    script: [{ when: /delegate alpha }]
  - { name: a run that is put off by no time => Soon, extensions: [../ext/sloppy.ts], script: [{ when: /soon }] }
