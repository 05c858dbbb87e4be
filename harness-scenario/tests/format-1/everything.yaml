# Every key of format 1. Later releases must still read this file, so never edit it.
version: 1
name: everything
description: Read, never run.
modes: [tui]
extensions: [a.ts, "{{pi}}/examples/extensions/todo.ts"]
skills: [skills]
discover: false
flags: { plan: true, level: 2 }
systemPrompt: Be brief.
tools: [read, bash]
settings: { compaction: { keepRecentTokens: 1 } }
model: { api: anthropic-messages, contextWindow: 50000, summary: So far. }
env: { A: "{{home}}" }
fixture: .
files: { a.txt: a, ~/b.txt: b }
mockTools:
  bash: "ran {{input.command}}"
  read: [first, { content: [{ type: text, text: b }], details: { n: 1 }, isError: true }, { throws: gone }]
mockUI: { confirm: [true, null], select: [0, No], input: a, editor: null }
mockPi:
  - { match: { task: a }, output: b, exitCode: 1, stderr: c, delayMs: 1, writeFiles: { out.md: d } }
  - { jsonl: [{ type: agent_end }], delay: 1 }
mockCommands: { git: [{ match: { args: [status] }, stdout: a, stderr: b, exitCode: 1, delayMs: 1 }] }
children: [{ match: { system: { $contains: helper } }, then: [{ says: Done. }] }]
propagateErrors: false
isolation: process
terminal: { cols: 100, rows: 30 }
timeoutMs: 9000
snapshot: true
script:
  - when: Go
    then:
      - { calls: bash, with: { command: ls }, capture: { id: '\d+' }, expect: { outcome: ok } }
      - parallel: [{ calls: read, with: { path: "{{id}}" } }, { calls: read }]
      - { fails: { status: 429, message: slow } }
      - { fails: cut }
      - { if: { text: a }, then: { fails: stall }, else: { fails: overflow } }
      - says: \{{done}}
        sees: { tools: { $none: write } }
        captureRequest: { ref: 'm\d' }
        thinks: Hm.
        usage: { input: 1, output: 2 }
        delayMs: 1
        abort: true
    expect: { toolSequence: { $first: bash } }
  - do: newSession
  - do: reload
  - do: fork
  - do: compact
  - do: restart
  - { do: emit, channel: a, data: { b: 1 }, then: [{ says: Seen. }] }
  - { do: wait, ms: 1 }
  - { do: wait, until: { screen: { $matches: a } } }
  - { do: type, text: a }
  - { do: press, keys: [Ctrl+C] }
  - { do: resize, cols: 40, rows: 10 }
expect:
  toolCalls: { $every: { step: { $min: 0, $max: 9 } }, $count: { where: { mocked: true }, is: 1 } }
  messages: { $len: 1, $last: { $any: [{ role: user }, { $not: { text: { $equals: a } } }] } }
  $all: [{ files: { a.txt: a } }, { json: { "*.json": [] } }]
tests:
  - { name: first }
  - { name: second, mockUI: false }
