export declare function safeRmSync(filePath: string): void;
