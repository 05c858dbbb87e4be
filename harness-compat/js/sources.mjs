// Gathers the package's files that Pi would load, and prepares each for the compiler. Every line keeps its place.
import { readFileSync, realpathSync, statSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { ast, nodesIn, packageFolder, sdkPath, slashed, unwrapped } from "./compiler.mjs";

/** @typedef {import("typescript/ast").Node} Node */
/** @typedef {import("typescript/ast").SourceFile} SourceFile */
/** @typedef {{ moduleName: string, containingDirectory: string, result: { resolvedFileName?: string } }} Resolution */

const API = 'import("@earendil-works/pi-coding-agent").ExtensionAPI';
const SOURCE = /\.[cm]?[jt]sx?$/;
const ENDINGS = [".js", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"];

/** The package's extensions, as Pi finds them. None is run. */
export async function entryFiles() {
  /** @type {typeof import("@earendil-works/pi-coding-agent")} */
  const pi = await import(pathToFileURL(sdkPath).href);
  const settingsManager = pi.SettingsManager.inMemory();
  const manager = new pi.DefaultPackageManager({ cwd: process.cwd(), agentDir: process.cwd(), settingsManager });
  const { extensions } = await manager.resolveExtensionSources([packageFolder], { temporary: true });
  return extensions.flatMap(({ path }) => fileAt(path) ?? []);
}

/**
 * The source that an import of `path` loads. Declarations beside compiled JavaScript would hide its code.
 * @param {string} path
 */
function fileAt(path) {
  const withEndings = (/** @type {string} */ start) => ENDINGS.map((ending) => start + ending);
  const tried = [path, path.replace(/js(x?)$/, "ts$1"), ...withEndings(path), ...withEndings(join(path, "index"))];
  const found = tried.find((file) => SOURCE.test(file) && statSync(file, { throwIfNoEntry: false })?.isFile());
  return found && slashed(realpathSync(found));
}

/**
 * @param {import("typescript/sync").API} api
 * @param {string[]} entries
 * @param {Map<string, string>} supplied
 */
export function gather(api, entries, supplied) {
  /** @type {Map<string, string>} */
  const texts = new Map();
  /** @type {Map<string, Resolution>} */
  const resolutions = new Map();
  const waiting = new Set(entries);
  for (const file of waiting) {
    const text = readFileSync(file, "utf8")
      .replace(/^\uFEFF/, "")
      .replaceAll("@ts-nocheck", "");
    const { sourceFile } = api.createSourceFile(file, text);
    texts.set(file, entries.includes(file) ? withTypedFactory(sourceFile) : text);
    const containingDirectory = dirname(file);
    for (const moduleName of [
      "@earendil-works/pi-coding-agent",
      ...sourceFile.imports.map((name) => Reflect.get(name, "text")),
    ]) {
      const own = moduleName.startsWith(".") ? fileAt(resolve(containingDirectory, moduleName)) : undefined;
      if (own) waiting.add(own);
      // The types of other packages say nothing about Pi, and take long to read.
      const result = { resolvedFileName: own ?? supplied.get(moduleName) };
      if (!isBuiltin(moduleName))
        resolutions.set(`${containingDirectory}\0${moduleName}`, { moduleName, containingDirectory, result });
    }
  }
  return { texts, resolutions: [...resolutions.values()] };
}

/**
 * The text of an extension, with Pi's type on the parameter of its factory if that has none.
 * @param {SourceFile} source
 */
function withTypedFactory(source) {
  const { text, fileName } = source;
  const factory = defaultExport(source);
  const parameter = factory && ast.isFunctionLikeDeclaration(factory) ? factory.parameters[0] : undefined;
  if (!factory || !parameter || parameter.initializer || parameter.questionToken) return text;
  const isTypeScript = /tsx?$/.test(fileName);
  if (parameter.type && parameter.type.kind !== ast.SyntaxKind.AnyKeyword) return text;
  const [start, name] = [parameter.getStart(), parameter.name.getText()];
  const typed = isTypeScript ? `${name}: ${API}` : `/** @type {${API}} */ ${name}`;
  const isBare = ast.isArrowFunction(factory) && !text.slice(factory.getStart(), start).includes("(");
  return text.slice(0, start) + (isBare ? `(${typed})` : typed) + text.slice(parameter.end);
}

/**
 * @param {SourceFile} source
 * @returns {Node | undefined}
 */
function defaultExport(source) {
  const exported = source.statements.map(exportedAsDefault).findLast(Boolean);
  const value = exported && unwrapped(exported);
  if (!value || !ast.isIdentifier(value)) return value;
  const declarations = source.statements.flatMap((statement) =>
    ast.isVariableStatement(statement)
      ? [...statement.declarationList.declarations]
      : /** @type {Node[]} */ ([statement]),
  );
  const named = declarations.find((one) => Reflect.get(one, "name")?.text === value.text);
  return named && ast.isVariableDeclaration(named) ? named.initializer && unwrapped(named.initializer) : named;
}

/** @type {(statement: Node) => Node | undefined} */
function exportedAsDefault(statement) {
  if (ast.isExportAssignment(statement)) return statement.expression;
  if (ast.isFunctionDeclaration(statement))
    return statement.modifiers?.some(({ kind }) => kind === ast.SyntaxKind.DefaultKeyword) ? statement : undefined;
  if (ast.isExportDeclaration(statement))
    return nodesIn(statement)
      .filter(ast.isExportSpecifier)
      .find(({ name }) => name.text === "default")?.propertyName;
  const assignment = ast.isExpressionStatement(statement) ? statement.expression : statement;
  const isExport =
    ast.isBinaryExpression(assignment) && /^(module\.exports|exports\.default)$/.test(assignment.left.getText());
  return isExport ? assignment.right : undefined;
}
