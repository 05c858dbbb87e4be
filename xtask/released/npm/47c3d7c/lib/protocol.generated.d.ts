export type CustomEntry = {
    customType: string;
    data: unknown;
};
export type Expected = {
    extensions?: number | null;
    tools?: Array<string> | null;
    skills?: number | null;
};
export type ExtensionError = {
    extension: string;
    event: string;
    error: string;
    stack: string | null;
};
export type Failed = {
    kind: string;
    text: string;
};
export type FromClient = {
    token: string;
} | {
    request: {
        id: number;
        request: Request;
    };
} | {
    returned: {
        id: number;
        value: unknown;
    };
} | {
    threw: {
        id: number;
        message: string;
    };
} | {
    bridge: {
        session: number;
        message: unknown;
    };
};
export type HttpRequest = {
    method: string;
    url: string;
    headers: {
        [key: string]: string;
    };
    body: string;
    json: unknown;
    status: number | null;
};
export type Installation = {
    folder: string;
    extensions: number;
    extensionErrors: Array<string>;
    tools: Array<string>;
    skills: number;
};
export type Leak = {
    kind: string;
    what: string;
    at: string | null;
};
export type McpCall = {
    server: string;
    tool: string;
    input: unknown;
};
export type McpListing = {
    description: string;
    inputSchema: {
        [key: string]: unknown;
    };
};
export type Message = {
    role: string;
    text: string;
    stopReason: string | null;
    errorMessage: string | null;
    customType?: string | null;
    details?: unknown;
};
export type Mode = "session" | "rpc" | "print" | "json" | "tui";
export type ModelRequest = {
    system: string;
    tools: Array<string>;
    messages: Array<RequestMessage>;
    text: string;
    payload: unknown;
    model: string;
    headers: {
        [key: string]: string;
    };
};
export type Outcome = "ok" | "error" | "threw" | "blocked" | "hookThrew" | "rejected";
export type PiEvent = {
    type: string;
    [key: string]: unknown;
};
export type Place = {
    own: {
        mode: string;
        pi?: string | null;
        inspect: boolean;
    };
} | {
    guest: {
        runtime: string;
        runtimeVersion: string;
        pi: string;
        cwd?: string | null;
        strict: boolean;
    };
};
export type Prepared = {
    cwd: string;
    home: string;
    guestModule: string;
    mode: Mode;
    piVersion: string;
    variables: {
        [key: string]: string;
    };
};
export type Progress = {
    toolCalls: Array<ToolCall>;
    consumed: number;
};
export type PromptFile = {
    path: string;
    text: string;
};
export type Replies = {
    prepare: Prepared;
    launch: null;
    run: null;
    close: null;
    abandon: null;
    expect: null;
    record: RunRecord;
    transcript: string;
    snapshot: unknown;
    progress: Progress;
    fakePi: string;
    queueReply: null;
    resetFake: null;
    countCalls: number;
    serveMcp: string;
    install: Installation;
    release: null;
};
export type Request = {
    prepare: {
        session: number;
        options: unknown;
        folder: string;
        place: Place;
    };
} | {
    launch: {
        session: number;
    };
} | {
    run: {
        session: number;
        entries: unknown;
    };
} | {
    close: {
        session: number;
    };
} | {
    abandon: {
        session: number;
        lines: number;
    };
} | {
    expect: {
        session: number;
        pattern: unknown;
    };
} | {
    record: {
        session: number;
    };
} | {
    transcript: {
        session: number;
    };
} | {
    snapshot: {
        session: number;
    };
} | {
    progress: {
        session: number;
        lines: number;
    };
} | {
    fakePi: {
        fixture: number;
    };
} | {
    queueReply: {
        fixture: number;
        reply: {
            [key: string]: unknown;
        };
    };
} | {
    resetFake: {
        fixture: number;
    };
} | {
    countCalls: {
        fixture: number;
    };
} | {
    serveMcp: {
        fixture: number;
        name: string;
        tools: {
            [key: string]: McpListing;
        };
        function: number;
    };
} | {
    install: {
        fixture: number;
        folder: string;
        pi?: string | null;
        expect: Expected;
    };
} | {
    release: {
        id: number;
    };
};
export type RequestMessage = {
    role: string;
    text: string;
};
export type RunRecord = {
    toolSequence: Array<string>;
    toolCalls: Array<ToolCall>;
    ui: Array<UiCall>;
    messages: Array<Message>;
    requests: Array<ModelRequest>;
    entries: Array<CustomEntry>;
    extensionErrors: Array<ExtensionError>;
    tools: Array<string>;
    commands: Array<string>;
    skills: Array<string>;
    retries: number;
    compactions: number;
    spawns: Array<Spawn>;
    stdout: string;
    stderr: string;
    exitCode: number | null;
    screen: string | null;
    events: Array<PiEvent>;
    nestedCalls: Array<ToolCall>;
    http: Array<HttpRequest>;
    mcpCalls: Array<McpCall>;
    leaks: Array<Leak>;
};
export type Spawn = {
    command: string;
    args: Array<string>;
    cwd: string;
    stdin: string;
    task: string | null;
    promptFiles: Array<PromptFile>;
};
export type ToClient = {
    version: string;
} | {
    refused: string;
} | {
    outcome: {
        id: number;
        value: unknown;
        failure: Failed | null;
        warnings: Array<string>;
    };
} | {
    call: {
        id: number;
        function: number;
        arguments: Array<unknown>;
        wanted: boolean;
    };
} | {
    bridge: {
        session: number;
        line: string;
    };
};
export type ToolCall = {
    step: number;
    toolCallId: string;
    toolName: string;
    input: unknown;
    outcome: Outcome | null;
    blocked: boolean;
    blockReason: string | null;
    text: string;
    content: Array<unknown>;
    details: unknown;
    isError: boolean;
    mocked: boolean;
    parentToolCallId?: string | null;
    updates: Array<unknown>;
};
export type UiCall = {
    method: string;
    args: Array<unknown>;
    returnValue: unknown;
};
