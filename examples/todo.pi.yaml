# Pi's own to-do example, from its installed package.
extensions: ["{{pi}}/examples/extensions/todo.ts"]
tests:
  - name: an id from one result feeds the next call
    script:
      - when: Buy bread, and tick it off
        then:
          - { calls: todo, with: { action: add, text: bread }, capture: { id: '#(\d+)' } }
          - { calls: todo, with: { action: toggle, id: "{{id}}" } }
          - says: Done.
    expect:
      toolCalls: { $last: { details: { todos: [{ text: bread, done: true }] } } }

  - name: the list survives a restart
    modes: [session, rpc]
    script:
      - when: Buy bread
        then: [{ calls: todo, with: { action: add, text: bread } }, { says: Noted. }]
      - do: restart
      - when: What is left?
        then:
          - { calls: todo, with: { action: list }, expect: { text: { $contains: bread } } }
          - says: Bread.
