// The one rule for what a test's functions throw.

/** The packages of test runners and assertion libraries. */
const TEST_LIBRARY =
  /node_modules[\\/](@?vitest|@?jest[\w-]*|expect|chai|@?sinon\w*)[\\/]|\(node:internal\/test_runner\//;

/** How their errors begin where they hide their own frames. */
const TEST_LIBRARY_MESSAGE =
  /^(Invalid Chai property|Snapshot |Timed out in wait|expect[.(])|\n\s*(Expected|Received)\b.*:/;

/** A failed assertion or a slip in the function's own code, rather than a failure that it acts out. */
export function isTheTestsFault(thrown: unknown): boolean {
  // Under Jest, Node's own errors are no instances of the test's `Error`.
  if (typeof thrown !== "object" || thrown === null || !("message" in thrown)) return false;
  const { name, message, stack } = thrown as Error;
  const firstFrame = /^\s+at .*$/m.exec(String(stack).replace(message, ""))?.[0] ?? "";
  return (
    /Assert|^(Type|Reference|HarnessFailure)(Error)?$/.test(name) ||
    "matcherResult" in thrown ||
    ("actual" in thrown && "expected" in thrown) ||
    TEST_LIBRARY_MESSAGE.test(message) ||
    TEST_LIBRARY.test(firstFrame)
  );
}

export const messageOf = (thrown: unknown): string => String((thrown as Error | undefined)?.message ?? thrown);

/** Runs a function that stands in for a tool. An error that is not the test's fault is the tool's. */
export async function actingAsTool<Result>(run: () => Result): Promise<Awaited<Result> | { throws: string }> {
  try {
    return await run();
  } catch (thrown) {
    if (isTheTestsFault(thrown)) throw thrown;
    return { throws: messageOf(thrown) };
  }
}
