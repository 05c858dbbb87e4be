extensions: ["{{pi}}/examples/extensions/preset.ts"]
models: [{ id: acme/deep, reasoning: true }]
files:
  ~/.pi/agent/presets.json: '{ "plan": { "provider": "acme", "model": "deep", "thinkingLevel": "high", "tools": ["read", "gone"], "instructions": "Only plan." } }'
  .pi/presets.json: '{ "lost": { "provider": "acme", "model": "none" } }'
tests:
  - name: a preset sets the model, the tools and the prompt, and outlasts a reload
    script:
      - { when: "/preset nope", expect: { ui: { $contains: { args: { $first: { $contains: "Unknown preset" } } } } } }
      - { when: "/preset lost", expect: { ui: { $contains: { args: { $first: { $contains: "not found" } } } } } }
      - { when: "/preset plan", expect: { ui: { $contains: { args: { $first: { $contains: "Unknown tools: gone" } } } } } }
      - { when: "Go", then: [{ says: Done., sees: { model: acme/deep, tools: [read] } }] }
      - do: reload
      - { when: "Go", then: [{ says: Done., sees: { system: { $contains: Only plan. } } }] }
  - name: a flag chooses one
    flags: { preset: plan }
    script: [{ when: Go, then: [{ says: Done., sees: { model: acme/deep } }] }]
  - name: the menu and the shortcut choose one, and clear it
    modes: [tui]
    script:
      - { when: /preset, expect: { screen: { $contains: Select Preset } } }
      - { do: press, keys: Enter, expect: { screen: { $contains: "preset:plan" } } }
      - when: /preset
      - { do: press, keys: [Down, Down, Enter], expect: { screen: { $contains: Preset cleared } } }
      - { do: press, keys: Ctrl+Shift+U, expect: { screen: { $contains: "preset:lost" } } }
      - { do: press, keys: [Ctrl+Shift+U, Ctrl+Shift+U], expect: { screen: { $not: { $contains: "preset:" } } } }
