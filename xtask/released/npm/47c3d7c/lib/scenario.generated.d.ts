export type Answers = {
    confirm?: unknown;
    select?: unknown;
    input?: unknown;
    editor?: unknown;
};
export type Cells = number;
export type Child = {
    match?: unknown;
    then: Array<Reply>;
};
export type CommandReply = {
    match?: unknown;
    stdout?: string | number | boolean;
    stderr?: string | number | boolean;
    exitCode?: number;
    delayMs?: number;
};
export type Cost = {
    input?: number;
    output?: number;
    cacheRead?: number;
    cacheWrite?: number;
};
export type Entry = {
    when?: string | number | boolean;
    images?: string | number | boolean | Array<string | number | boolean>;
    do?: Operation;
    then?: Array<Reply>;
    expect?: unknown;
    channel?: string | number | boolean;
    data?: unknown;
    ms?: number;
    until?: unknown;
    text?: string | number | boolean;
    keys?: string | number | boolean | Array<string | number | boolean>;
    cols?: Cells;
    rows?: Cells;
    command?: string | number | boolean;
    hidden?: boolean;
    output?: string | number | boolean;
    exitCode?: number;
    to?: unknown;
    summarize?: boolean;
    at?: unknown;
    level?: string | number | boolean;
};
export type FurtherModel = {
    id: string | number | boolean;
    api?: "openai-completions" | "anthropic-messages" | "openai-responses";
    contextWindow?: number;
    reasoning?: boolean;
    images?: boolean;
    cost?: Cost;
};
export type HttpFault = "refused" | "cut" | "stall";
export type HttpReply = {
    match?: unknown;
    status?: number;
    headers?: {
        [key: string]: string | number | boolean;
    };
    body?: string | number | boolean | Array<string | number | boolean>;
    json?: unknown;
    delayMs?: number;
    fails?: HttpFault;
};
export type Isolation = "process";
export type McpServer = {
    exposure?: string | number | boolean;
    tools?: {
        [key: string]: McpTool;
    };
};
export type McpTool = {
    description?: string | number | boolean;
    inputSchema?: {
        [key: string]: unknown;
    };
    result: MockResult | Array<MockResult>;
};
export type Meanwhile = {
    steer?: string | number | boolean;
    followUp?: string | number | boolean;
    do?: StepOperation;
    expect?: unknown;
    channel?: string | number | boolean;
    data?: unknown;
    ms?: number;
    text?: string | number | boolean;
    keys?: string | number | boolean | Array<string | number | boolean>;
};
export type MockResult = string | number | boolean | ToolResult;
export type Model = {
    api?: "openai-completions" | "anthropic-messages" | "openai-responses";
    contextWindow?: number;
    summary?: string | number | boolean;
};
export type Operation = "newSession" | "reload" | "fork" | "compact" | "restart" | "emit" | "wait" | "type" | "press" | "resize" | "bash" | "model" | "thinking" | "tree" | "advance";
export type PiReply = {
    match?: unknown;
    output?: string | number | boolean;
    jsonl?: Array<unknown>;
    stderr?: string | number | boolean;
    exitCode?: number;
    delayMs?: number;
    delay?: number;
    writeFiles?: {
        [key: string]: string | number | boolean;
    };
};
export type Reply = {
    says?: string | number | boolean;
    calls?: string | number | boolean;
    with?: {
        [key: string]: unknown;
    };
    expect?: unknown;
    capture?: {
        [key: string]: string | number | boolean;
    };
    parallel?: Array<Reply>;
    fails?: StreamFault | StatusFault;
    if?: unknown;
    then?: Reply;
    else?: Reply;
    sees?: unknown;
    captureRequest?: {
        [key: string]: string | number | boolean;
    };
    thinks?: string | number | boolean;
    usage?: Usage;
    delayMs?: number;
    abort?: boolean;
    meanwhile?: Array<Meanwhile>;
    stop?: Stop;
    headers?: {
        [key: string]: string | number | boolean;
    };
};
export type Scenario = {
    $schema?: string | number | boolean;
    version?: number;
    name?: string | number | boolean;
    description?: string | number | boolean;
    tests?: Array<Scenario>;
    modes?: Array<"session" | "rpc" | "print" | "json" | "tui">;
    extensions?: Array<string | number | boolean>;
    skills?: Array<string | number | boolean>;
    discover?: boolean;
    flags?: {
        [key: string]: string | number | boolean;
    };
    systemPrompt?: string | number | boolean;
    tools?: Array<string | number | boolean>;
    settings?: {
        [key: string]: unknown;
    };
    model?: Model;
    models?: Array<string | FurtherModel>;
    trust?: true | false | "ask";
    clock?: string | number | boolean;
    env?: {
        [key: string]: string | number | boolean;
    };
    fixture?: string | number | boolean;
    files?: {
        [key: string]: string | number | boolean;
    };
    mockTools?: {
        [key: string]: MockResult | Array<MockResult>;
    };
    mockUI?: Answers | boolean;
    mockPi?: PiReply | Array<PiReply>;
    mockCommands?: {
        [key: string]: CommandReply | Array<CommandReply>;
    };
    mockHttp?: HttpReply | Array<HttpReply>;
    mockMcp?: {
        [key: string]: McpServer;
    };
    children?: Array<Child>;
    propagateErrors?: boolean;
    isolation?: Isolation;
    terminal?: Terminal;
    timeoutMs?: number;
    snapshot?: boolean;
    script?: Array<Entry>;
    expect?: unknown;
};
export type StatusFault = {
    status: number;
    message?: string | number | boolean;
};
export type StepOperation = "emit" | "press" | "type" | "advance";
export type Stop = "length";
export type StreamFault = "cut" | "stall" | "overflow";
export type Terminal = {
    cols?: Cells;
    rows?: Cells;
};
export type ToolResult = {
    content?: unknown;
    details?: unknown;
    isError?: boolean;
    throws?: string | number | boolean;
};
export type Usage = {
    input?: number;
    output?: number;
    cacheRead?: number;
    cacheWrite?: number;
};
