// The request that this program was started with, and the TypeScript compiler that it names.
import { createRequire } from "node:module";
import { join, sep } from "node:path";
import { pathToFileURL } from "node:url";

/** A path as the compiler spells it. @param {string} path */
export const slashed = (path) => path.replaceAll(sep, "/");

/** The folders of the compiler's install, of Pi and of the package, and the file of Pi's SDK. */
export const [compilerFolder = "", piFolder = "", packageFolder = "", sdkPath = ""] = process.argv
  .slice(2)
  .map(slashed);

/** @param {string} name */
const load = (name) => import(pathToFileURL(createRequire(join(compilerFolder, "package.json")).resolve(name)).href);

/** @type {typeof import("typescript/sync")} */
export const ts = await load("typescript/sync");
/** @type {typeof import("typescript/ast")} */
export const ast = await load("typescript/ast");
/** @type {typeof import("typescript/fs")} */
export const files = await load("typescript/fs");

/** @typedef {import("typescript/ast").Node} Node */

/**
 * A node and all that lies in it.
 * @param {Node} root
 */
export function nodesIn(root) {
  /** @type {Node[]} */
  const all = [];
  const visit = (/** @type {Node} */ node) => {
    all.push(node);
    node.forEachChild(visit);
  };
  visit(root);
  return all;
}

/**
 * Whether a node leaves the value of the expression in it as it is.
 * @param {Node} node
 */
export const isWrapper = (node) =>
  ast.isParenthesizedExpression(node) ||
  ast.isNonNullExpression(node) ||
  ast.isAsExpression(node) ||
  ast.isSatisfiesExpression(node);

/** @type {(node: Node) => Node} */
export const unwrapped = (node) => (isWrapper(node) ? unwrapped(node.expression) : node);
