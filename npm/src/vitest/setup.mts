// Runs before each test file under the plug-in. Vitest ends its workers with no `beforeExit`.
import { afterAll } from "vitest";

afterAll(() => Reflect.get(globalThis, Symbol.for("pi-harness.closeAll"))?.());
