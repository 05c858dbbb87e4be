// Uses each part of Pi's extension API, and writes what came of it to seen.json under the part's name.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const EVENTS = `project_trust resources_discover session_start session_info_changed session_before_switch session_before_fork
  session_before_compact session_compact session_compact_failed session_shutdown mcp_servers_change session_before_tree
  session_tree context context_with_system cache_warming_decision before_provider_request before_provider_headers
  after_provider_response provider_stream_event before_agent_start agent_start agent_end agent_before_settle agent_settled
  ui_prompt_start ui_prompt_end turn_start turn_end message_start message_update message_end tool_execution_start
  tool_execution_update tool_execution_end model_select thinking_level_select tool_call tool_result user_bash input`;
const ANSWERS = { project_trust: { trusted: "yes" }, cache_warming_decision: { action: "stop" } };

const file = join(process.cwd(), "seen.json");
const line = (text) => ({ render: () => [text], invalidate() {} });
const last = (ctx, role) => ctx.sessionManager.getBranch().findLast((entry) => entry.message?.role === role).id;

function see(name, value = true) {
  const seen = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
  writeFileSync(file, JSON.stringify({ ...seen, [name]: value }));
  return value;
}

async function seeEach(parts) {
  for (const [name, use] of Object.entries(parts)) see(name, await use());
}

export default function (pi) {
  for (const name of EVENTS.split(/\s+/)) {
    pi.on(name, () => {
      see(name === "input" ? "on input" : name);
      return ANSWERS[name];
    });
  }
  const command = (name, parts) => pi.registerCommand(name, { handler: (_, ctx) => seeEach(parts(ctx, ctx.ui)) });
  pi.registerFlag("mood", { type: "string" });
  pi.registerShortcut("alt+w", { handler: () => void see("registerShortcut") });
  pi.registerMessageRenderer("note", () => line(see("registerMessageRenderer", "drawn message")));
  pi.registerEntryRenderer("mark", () => line(see("registerEntryRenderer", "drawn entry")));
  pi.registerMarkdownTransformer((text) => see("registerMarkdownTransformer", text.replace("plain", "fancy")));
  pi.registerToolRenderer?.((_, next) => see("registerToolRenderer") && next());
  pi.events.on("ping", (data) => see("events", data));
  pi.registerTool({
    name: "look",
    label: "Look",
    description: "Looks around",
    parameters: { type: "object", properties: {} },
    async execute(_id, _input, _signal, update, ctx) {
      update({ content: [], details: {} });
      await seeEach({ registerTool: () => true, signal: () => ctx.signal.aborted, isIdle: () => ctx.isIdle() });
      if (ctx.executeTool) {
        see(
          "tools",
          ctx.tools.map(({ name }) => name),
        );
        see("executeTool", (await ctx.executeTool("bash", { command: "ls" })).result.content[0].text);
      }
      return { content: [], details: {} };
    },
  });
  pi.on("tool_call", ({ input }, ctx) => void (input.command === "stop" && see("abort", ctx.abort())));

  command("read", (ctx) => ({
    registerCommand: () => true,
    registerFlag: () => true,
    getFlag: () => pi.getFlag("mood"),
    getAllTools: () => pi.getAllTools().map(({ name }) => name),
    getCommands: () => pi.getCommands().map(({ name }) => name),
    exec: async () => (await pi.exec("git", ["status"])).stdout,
    mode: () => ctx.mode,
    hasUI: () => ctx.hasUI,
    ui: () => typeof ctx.ui,
    cwd: () => ctx.cwd,
    sessionManager: () => ctx.sessionManager.getBranch().length,
    scopedModels: () => ctx.scopedModels,
    isProjectTrusted: () => ctx.isProjectTrusted(),
    hasPendingMessages: () => ctx.hasPendingMessages(),
    getContextUsage: () => ctx.getContextUsage().tokens,
    getSystemPrompt: () => ctx.getSystemPrompt(),
    getSystemPromptOptions: () => ctx.getSystemPromptOptions().cwd,
    waitForIdle: () => ctx.waitForIdle(),
  }));
  command("change", (ctx) => ({
    setActiveTools: () => pi.setActiveTools(["read"]),
    getActiveTools: () => pi.getActiveTools(),
    setSessionName: () => pi.setSessionName("mine"),
    getSessionName: () => pi.getSessionName(),
    setLabel() {
      pi.setLabel(last(ctx, "user"), "start");
      return ctx.sessionManager.getLabel(last(ctx, "user"));
    },
    setModel: () => pi.setModel(ctx.modelRegistry.find("acme", "wise")),
    model: () => ctx.model.id,
    setThinkingLevel: () => pi.setThinkingLevel("high"),
    getThinkingLevel: () => pi.getThinkingLevel(),
    thinkingLevel: () => ctx.thinkingLevel,
    registerProvider: () => pi.registerProvider("own", { ...ctx.model, apiKey: "key", models: [ctx.model] }),
    modelRegistry: () => ctx.modelRegistry.find("own", "wise").id,
    unregisterProvider: () => pi.unregisterProvider("own") ?? !ctx.modelRegistry.find("own", "wise"),
  }));
  command("send", () => ({
    appendEntry: () => pi.appendEntry("mark", 1),
    sendMessage: () => pi.sendMessage({ customType: "note", content: "Noted", display: true }),
    sendUserMessage: () => pi.sendUserMessage("From the extension"),
  }));
  command("compact-now", (ctx) => ({ compact: () => ctx.compact() }));
  command("back", (ctx) => ({ navigateTree: async () => (await ctx.navigateTree(last(ctx, "user"))).cancelled }));
  command("split", (ctx) => ({ fork: async () => (await ctx.fork(last(ctx, "user"))).cancelled }));
  command("afresh", (ctx) => ({ newSession: async () => (await ctx.newSession()).cancelled }));
  command("resume-this", (ctx) => ({
    switchSession: async () => (await ctx.switchSession(ctx.sessionManager.getSessionFile())).cancelled,
  }));
  command("again", (ctx) => ({ reload: () => ctx.reload() }));
  command("leave", (ctx) => ({ shutdown: () => ctx.shutdown() }));
  command("ask", (_, ui) => ({
    select: () => ui.select("Which?", ["a", "b"]),
    confirm: () => ui.confirm("Sure?", ""),
    input: () => ui.input("Name?"),
    editor: () => ui.editor("Text?"),
  }));
  command("dress", (_, ui) => ({
    notify: () => ui.notify("a notice"),
    setStatus: () => ui.setStatus("key", "a status"),
    setWidget: () => ui.setWidget("key", ["a widget"]),
    setHeader: () => ui.setHeader(() => line("a header")),
    setFooter: () =>
      ui.setFooter((_tui, _theme, data) => line(`a footer, ${[...data.getExtensionStatuses().values()]}`)),
    setTitle: () => ui.setTitle("a title"),
    setWorkingMessage: () => ui.setWorkingMessage("toiling"),
    setWorkingVisible: () => ui.setWorkingVisible(true),
    setWorkingIndicator: () => ui.setWorkingIndicator({ frames: ["@"] }),
    setHiddenThinkingLabel: () => ui.setHiddenThinkingLabel("musing"),
    setEditorText: () => ui.setEditorText("typed"),
    pasteToEditor: () => ui.pasteToEditor(" and pasted"),
    getEditorText: () => ui.getEditorText(),
    getAllThemes: () => ui.getAllThemes().map(({ name }) => name),
    getTheme: () => ui.getTheme("light").name,
    setTheme: () => ui.setTheme("light").success,
    theme: () => ui.theme.name,
    setToolsExpanded: () => ui.setToolsExpanded(true),
    getToolsExpanded: () => ui.getToolsExpanded(),
    setEditorComponent: () => ui.setEditorComponent(undefined),
    getEditorComponent: () => ui.getEditorComponent() ?? "Pi's own",
    addAutocompleteProvider: () => ui.addAutocompleteProvider((current) => current),
    onTerminalInput: () => void ui.onTerminalInput((data) => void see("onTerminalInput", data)),
  }));
  command("pop", (_, ui) => ({
    custom: () => ui.custom((_tui, _theme, _keys, done) => ({ ...line("press a key"), handleInput: done })),
  }));
  command("newer", (ctx) => ({
    getSettings: () => pi.getSettings().cacheWarming,
    appendUsage() {
      const { usage } = ctx.sessionManager.getBranch().findLast((entry) => entry.message?.usage).message;
      pi.appendUsage({ kind: "search", provider: "acme", model: "wise", usage });
      return ctx.sessionManager.getEntries().at(-1).kind;
    },
    registerPendingNamespace: () => pi.registerPendingNamespace({ name: "soon" }, new Promise(() => {})),
    getPendingNamespaces: () => pi.getPendingNamespaces().length,
    registerMcpServer: () => pi.registerMcpServer("mine", { url: process.env.MCP_URL }),
    getMcpServers: () => pi.getMcpServers().map(({ name }) => name),
    unregisterMcpServer: () => pi.unregisterMcpServer("mine") ?? pi.getMcpServers().length,
    registerVirtualModel() {
      pi.registerVirtualModel({ provider: "acme", id: "auto", name: "Auto", route: () => ({ model: ctx.model }) });
      return ctx.modelRegistry.find("acme", "auto").name;
    },
    unregisterVirtualModel: () => pi.unregisterVirtualModel("acme", "auto") ?? !ctx.modelRegistry.find("acme", "auto"),
  }));
}
