# Pi disposes of the model runtime of a session that it replaces.
tests:
  - name: a test replaces its session
    script: [{ when: Hi, then: [{ says: Hi. }] }, { do: newSession }]
  - name: the next has a model, and forks
    script: [{ when: Hi, then: [{ says: Hi. }] }, { do: fork }, { when: Again, then: [{ says: Hi. }] }]
  - name: and so has the one after that
    script: [{ when: Hi, then: [{ says: Hi. }] }]
