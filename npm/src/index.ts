/// <reference lib="esnext.disposable" preserve="true" />
export type { TestEvents, ToolCallRecord, UICallRecord } from "./events.js";
export { HarnessFailure, ToolBlockedError } from "./failure.js";
export type { MockToolHandler, ToolResult } from "./live-mocks.js";
export { createMcpFixture, type McpFixture, type McpFixtureOptions, type McpFixtureTool } from "./mcp-fixture.js";
export { createMockPi, type MockPi, type MockPiCall } from "./mock-pi.js";
export { advance, press, typeText } from "./operations.js";
export type { Pattern, RecordPattern } from "./pattern.js";
export {
  type CallAction,
  calls,
  says,
  type Turn,
  when,
} from "./playbook.js";
export type { Mode, ModelRequest, Style } from "./protocol.generated.js";
export type { RunRecord, ToolCall } from "./record.js";
export { safeRmSync } from "./safe-rm.js";
export {
  type SandboxOptions,
  type SandboxOptions as SandboxInstallOptions,
  type SandboxResult,
  type SandboxResult as SandboxInstallResult,
  verifySandboxInstall,
} from "./sandbox.js";
export type { Screen } from "./screen.js";
export type { Entry, MockUIConfig, PlaybookAction, Reply, StartOptions, ToolMock, ToolResultRecord } from "./script.js";
export { startPi, type TestPi } from "./start-pi.js";
export { createTestSession, type TestSession, type TestSessionOptions } from "./test-session.js";
