// The benchmark's baseline: one test on Pi's SDK, as a hand-written vitest helper would run it.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAssistantMessageEventStream } from "@earendil-works/pi-ai";
import * as pi from "@earendil-works/pi-coding-agent";

const COST = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const USAGE = { ...COST, totalTokens: 0, cost: { ...COST, total: 0 } };
const MODEL = { id: "m", name: "m", reasoning: false, input: ["text"], cost: COST, contextWindow: 1e5, maxTokens: 1e3 };

async function openSession(additionalExtensionPaths, replies) {
  const cwd = mkdtempSync(join(tmpdir(), "baseline-"));
  const streamSimple = ({ api, provider, id }) => {
    const block = replies.shift();
    const stopReason = block.type === "text" ? "stop" : "toolUse";
    const message = { role: "assistant", content: [block], api, provider, model: id, usage: USAGE, stopReason };
    const stream = createAssistantMessageEventStream();
    stream.push({ type: "done", reason: stopReason, message: { ...message, timestamp: Date.now() } });
    return stream;
  };
  const modelRuntime = await pi.ModelRuntime.create({ authPath: join(cwd, "auth.json"), modelsPath: null });
  const provider = { api: "scripted", apiKey: "none", baseUrl: "http://127.0.0.1", streamSimple, models: [MODEL] };
  modelRuntime.registerProvider("scripted", provider);
  const resourceLoader = new pi.DefaultResourceLoader({ cwd, agentDir: cwd, additionalExtensionPaths });
  await resourceLoader.reload();
  const [failed] = resourceLoader.getExtensions().errors;
  if (failed) throw new Error(failed.error);
  const { session } = await pi.createAgentSession({
    cwd,
    agentDir: cwd,
    modelRuntime,
    resourceLoader,
    model: modelRuntime.getModel("scripted", "m"),
    sessionManager: pi.SessionManager.inMemory(cwd),
  });
  await session.bindExtensions({});
  return { session, cwd };
}

export async function runOneTurn(extension) {
  const { session, cwd } = await openSession([extension], [{ type: "text", text: "Hi." }]);
  await session.prompt("Hello");
  const answer = session.getLastAssistantText();
  await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
  session.dispose();
  rmSync(cwd, { recursive: true });
  return answer;
}

export async function runWorkload(item) {
  const replies = [
    { type: "toolCall", id: "1", name: "todo", arguments: { action: "add", text: item } },
    { type: "toolCall", id: "2", name: "bash", arguments: { command: "ls" } },
    { type: "text", text: "Done." },
  ];
  const examples = ["todo.ts", "permission-gate.ts"].map((name) => join(pi.getExamplesPath(), "extensions", name));
  const { session, cwd } = await openSession(examples, replies);
  session.getToolDefinition("bash").execute = async () => ({
    content: [{ type: "text", text: "ran ls" }],
    details: {},
  });
  await session.prompt("Go");
  const results = session.messages.filter(({ role }) => role === "toolResult").map(({ content }) => content[0].text);
  session.dispose();
  rmSync(cwd, { recursive: true });
  return results;
}
