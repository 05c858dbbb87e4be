# Pi's own question example, answered with keys in the terminal interface.
modes: [tui]
terminal: { cols: 60, rows: 30 }
extensions: ["{{pi}}/examples/extensions/question.ts"]
script:
  - when: Order a drink
    then:
      - calls: question
        with: { question: Which drink?, options: [{ label: Tea }, { label: Coffee }] }
    expect: { screen: { $contains: "> 1. Tea" } }
  - do: press
    keys: [Down]
    expect: { screen: { $contains: "> 2. Coffee" } }
  - do: press
    keys: [Enter]
    then: [{ says: One coffee. }]
    expect:
      screen: { $contains: One coffee., $not: { $contains: Esc to cancel } }
expect:
  toolCalls: [{ details: { answer: Coffee } }]
