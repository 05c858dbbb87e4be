// That fork's `createMcpFixture`: an MCP server in this process, for Pi's `createMcpExtension`.
import { EventEmitter } from "node:events";
import { join } from "node:path";
import type { McpExtensionOptions } from "@earendil-works/pi-coding-agent" with { "resolution-mode": "import" };
import { CallSite } from "../failure.js";
import { keepStray } from "../loose-ends.js";
import { invalid, requireKeys, requireObject } from "../options.js";
import { watchThisTest } from "../runners.js";
import type { Input } from "../script.js";
import { isTheTestsFault, messageOf } from "../thrown.js";

type Transport = ReturnType<NonNullable<McpExtensionOptions["createTransport"]>>;
type Exposure = "direct" | "codemode" | "deferred" | "hidden";
type ProtocolError = { code: number; message: string; data?: unknown };

/** A result of MCP's, or an error of the protocol. */
export type McpFixtureResponse = { content: object[]; [key: string]: unknown } | { error: ProtocolError };

export interface McpFixtureTool {
  /** The tool as MCP lists it. */
  tool: { name: string; inputSchema: object; [key: string]: unknown };
  response: McpFixtureResponse | ((input: Input) => McpFixtureResponse | Promise<McpFixtureResponse>);
}

export interface McpFixtureOptions {
  /** The default is `fixture`. */
  name?: string;
  /** The default is `codemode`. */
  exposure?: Exposure;
  toolExposure?: Record<string, Exposure>;
  tools: McpFixtureTool[];
}

export interface McpFixtureCall {
  requestId: string | number;
  toolName: string;
  arguments: Record<string, unknown>;
}

export interface McpFixture {
  /** New options for one `createMcpExtension`. */
  readonly extensionOptions: McpExtensionOptions;
  readonly calls: McpFixtureCall[];
  /** Whether no client is connected. */
  readonly closed: boolean;
}

interface Request {
  id: string | number;
  method: string;
  params?: { name?: string; arguments?: Input; protocolVersion?: string };
}
type Answer = { result: unknown } | { error: ProtocolError };

const NO_SUCH_METHOD = -32601;
const INVALID_PARAMETERS = -32602;
const INTERNAL_ERROR = -32603;

/** Makes an MCP server that Pi's own client reaches with no socket. */
export function createMcpFixture(options: McpFixtureOptions): McpFixture {
  const tools = new CallSite(createMcpFixture).run(() => toolsOf(options));
  const { name = "fixture", exposure = "codemode", toolExposure } = options;
  const calls: McpFixtureCall[] = [];
  const connected = new Set<Transport>();
  watchThisTest();

  async function answer({ id, method, params = {} }: Request): Promise<Answer> {
    if (method === "initialize") {
      const serverInfo = { name, version: "1.0.0" };
      return { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } };
    }
    if (method === "tools/list") return { result: { tools: Array.from(tools.values(), ({ tool }) => tool) } };
    if (method !== "tools/call") return { error: { code: NO_SUCH_METHOD, message: `there is no method ${method}` } };
    const { name: toolName = "", arguments: input = {} } = params;
    calls.push({ requestId: id, toolName, arguments: structuredClone(input) });
    return respond(tools.get(toolName), toolName, input);
  }

  return {
    calls,
    get closed() {
      return connected.size === 0;
    },
    get extensionOptions() {
      const made: McpExtensionOptions = {
        loadConfig({ cwd }) {
          // Pi's default is in the user's own agent folder.
          made.logPath = join(cwd, "mcp-fixture.log");
          const config = { command: "pi-harness-fixture", exposure, toolExposure };
          return { errors: [], servers: [{ name, source: "a fixture", scope: "extension", config }] };
        },
        createTransport(server) {
          if (server.name !== name) throw invalid(`the fixture \`${name}\` cannot serve as \`${server.name}\``);
          return connect(answer, connected);
        },
      };
      return made;
    },
  };
}

function toolsOf(options: McpFixtureOptions): Map<string, McpFixtureTool> {
  const keys = { name: true, exposure: true, toolExposure: true, tools: true } as const;
  requireKeys(options, keys, "the options of `createMcpFixture`");
  if (!Array.isArray(options.tools)) throw invalid("`tools` must be a list");
  const tools = new Map<string, McpFixtureTool>();
  for (const [index, entry] of options.tools.entries()) {
    requireKeys(entry, { tool: true, response: true }, `\`tools[${index}]\``);
    requireObject(entry.tool, `\`tools[${index}].tool\``);
    if (tools.has(entry.tool.name)) throw invalid(`Duplicate MCP fixture tool: ${entry.tool.name}`);
    tools.set(entry.tool.name, entry);
  }
  return tools;
}

async function respond(entry: McpFixtureTool | undefined, name: string, input: Input): Promise<Answer> {
  if (!entry) return { error: { code: INVALID_PARAMETERS, message: `there is no tool ${name}` } };
  try {
    const response = typeof entry.response === "function" ? await entry.response(input) : entry.response;
    requireObject(response, `the response of the MCP tool \`${name}\``);
    return "error" in response ? { error: response.error as ProtocolError } : { result: structuredClone(response) };
  } catch (thrown) {
    if (isTheTestsFault(thrown)) keepStray(thrown);
    return { error: { code: INTERNAL_ERROR, message: messageOf(thrown) } };
  }
}

function connect(answer: (request: Request) => Promise<Answer>, connected: Set<Transport>): Transport {
  const client = new EventEmitter();
  const on = (event: string) => (listener: (...given: never[]) => void) => {
    client.on(event, listener as () => void);
    return () => void client.off(event, listener as () => void);
  };
  const transport: Transport = {
    onMessage: on("message"),
    onError: on("error"),
    onClose: on("close"),
    async start() {},
    async send(message) {
      if (!connected.has(transport)) throw new Error("the connection to the fixture is closed");
      if (!("id" in message && "method" in message)) return;
      void answer(message as Request).then((answered) => {
        if (connected.has(transport)) client.emit("message", { jsonrpc: "2.0", id: message.id, ...answered });
      });
    },
    async close() {
      if (connected.delete(transport)) client.emit("close");
    },
  };
  connected.add(transport);
  return transport;
}
