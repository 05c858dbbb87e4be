import type * as Pi from "@earendil-works/pi-coding-agent" with { "resolution-mode": "import" };
export type PiModule = typeof Pi;
export type AgentSession = Pi.AgentSession;
export type AgentSessionEvent = Pi.AgentSessionEvent;
export type ExtensionFactory = Pi.ExtensionFactory;
export type UiListener = (method: string, args: unknown[]) => (returned: unknown) => void;
export interface TestSide {
    cwd: string;
    extensionFactories?: ExtensionFactory[];
    write(line: string): void;
    onWaiting(isWaiting: boolean): void;
    onEvent(event: AgentSessionEvent): void;
    onUiCall: UiListener;
}
export interface Guest {
    channel: {
        lines: number;
        receive(chunk: string): void;
    };
    session(): AgentSession | undefined;
    dispose(): void;
}
export type JoinEngine = (pi: PiModule, test: TestSide) => Guest;
