# The keys under seen.json are the parts of Pi's API that a scenario has reached. A test compares them with Pi's declarations.
extensions: [../ext/witness.ts]
models: [{ id: acme/wise, reasoning: true }]
mockTools: { bash: listed }
settings: { compaction: { keepRecentTokens: 1 } }
tests:
  - name: a turn with tools
    trust: ask
    script:
      - when: Go
        then: [{ calls: look }, { says: Done. }]
      - when: Stop
        then: [{ calls: bash, with: { command: stop }, expect: { isError: true } }]
      - { do: bash, command: ls, output: a }
      - { do: emit, channel: ping, data: 7 }
    expect:
      json:
        seen.json:
          project_trust: true
          resources_discover: true
          session_start: true
          session_shutdown: true
          on input: true
          before_agent_start: true
          agent_start: true
          agent_end: true
          agent_settled: true
          turn_start: true
          turn_end: true
          context: true
          before_provider_headers: true
          before_provider_request: true
          after_provider_response: true
          message_start: true
          message_update: true
          message_end: true
          tool_call: true
          tool_result: true
          tool_execution_start: true
          tool_execution_update: true
          tool_execution_end: true
          user_bash: true
          registerTool: true
          abort: true
          signal: false
          isIdle: false
          events: 7
  - name: reading and changing the session
    flags: { mood: calm }
    mockCommands: { git: { stdout: clean } }
    mockUI: { select: b, confirm: false, input: Ada, editor: Dear Ada }
    script:
      - { when: Go, then: [{ says: Done., usage: { input: 70, output: 7 } }] }
      - when: /read
      - when: /change
      - when: /ask
      - when: /send
        then: [{ says: Done., sees: { model: acme/wise, tools: [read] } }]
        expect: { entries: [{ data: 1 }], messages: [{ customType: note }, { text: From the extension }, {}] }
    expect:
      json:
        seen.json:
          registerCommand: true
          registerFlag: true
          hasUI: true
          waitForIdle: true
          setActiveTools: true
          setSessionName: true
          session_info_changed: true
          setModel: true
          model_select: true
          setThinkingLevel: true
          thinking_level_select: true
          registerProvider: true
          unregisterProvider: true
          appendEntry: true
          sendMessage: true
          sendUserMessage: true
          ui_prompt_start: true
          ui_prompt_end: true
          getFlag: calm
          getAllTools: { $contains: look }
          getCommands: { $contains: read }
          exec: clean
          mode: rpc
          ui: object
          cwd: "{{cwd}}"
          sessionManager: { $min: 2 }
          scopedModels: []
          isProjectTrusted: false
          hasPendingMessages: false
          getContextUsage: 77
          getSystemPrompt: { $contains: "{{cwd}}" }
          getSystemPromptOptions: "{{cwd}}"
          getActiveTools: [read]
          getSessionName: mine
          setLabel: start
          model: wise
          getThinkingLevel: high
          thinkingLevel: high
          modelRegistry: wise
          select: b
          confirm: false
          input: Ada
          editor: Dear Ada
  - name: moving between sessions
    script:
      - when: /compact-now
      - { when: One, then: &done [{ says: Done. }] }
      - { when: Two, then: *done }
      - { when: /compact-now, expect: { compactions: 1 } }
      - { when: Three, then: *done }
      - when: /back
      - when: /resume-this
      - when: /split
      - when: /afresh
      - when: /again
      - when: /leave
    expect:
      json:
        seen.json:
          compact: true
          session_before_compact: true
          session_compact: true
          session_compact_failed: true
          session_before_tree: true
          session_tree: true
          session_before_switch: true
          session_before_fork: true
          reload: true
          shutdown: true
          navigateTree: false
          switchSession: false
          fork: false
          newSession: false
  - name: the terminal
    modes: [tui]
    terminal: { rows: 50 }
    script:
      - when: /send
        then: [{ says: plain words }]
        expect: { screen: { $matches: (?s)drawn entry.*drawn message.*fancy words } }
      - { when: /pop, expect: { screen: { $contains: press a key } } }
      - { do: press, keys: x }
      - when: /dress
        expect:
          screen: { $matches: "(?s)a header.*a widget.*typed and pasted.*a footer, a status" }
          ui: { $contains: { method: setTitle, args: [a title] } }
      - { do: press, keys: [Alt+W, y] }
    expect:
      json:
        seen.json:
          registerShortcut: true
          notify: true
          setStatus: true
          setWidget: true
          setHeader: true
          setFooter: true
          setTitle: true
          setWorkingMessage: true
          setWorkingVisible: true
          setWorkingIndicator: true
          setHiddenThinkingLabel: true
          setEditorText: true
          pasteToEditor: true
          setTheme: true
          setToolsExpanded: true
          getToolsExpanded: true
          setEditorComponent: true
          addAutocompleteProvider: true
          registerMessageRenderer: drawn message
          registerEntryRenderer: drawn entry
          registerMarkdownTransformer: { $len: { $min: 1 } }
          custom: x
          getEditorText: typed and pasted
          getAllThemes: { $contains: light }
          getTheme: light
          theme: light
          getEditorComponent: Pi's own
          onTerminalInput: "y"
