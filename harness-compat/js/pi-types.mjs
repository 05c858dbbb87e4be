// Answers questions about Pi's declarations.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ast, slashed, ts } from "./compiler.mjs";
import { packageOf } from "./supplied.mjs";

/** @typedef {import("typescript/sync").Type} Type */
/** @typedef {import("typescript/sync").Symbol} TypeSymbol */

export class PiTypes {
  #checker;
  #modules;
  #folders;
  /** @type {Type[] | undefined} */
  #classes;

  /**
   * @param {import("typescript/sync").Program} program
   * @param {Map<string, string>} supplied
   */
  constructor(program, supplied) {
    this.#checker = program.getProject().checker;
    this.#modules = supplied;
    this.#folders = [...new Set([...this.#modules.values()].map(packageOf))];
  }

  /** @param {string} name */
  isModule = (name) => this.#modules.has(name);

  /** @param {string} name One of Pi's modules. */
  exportsOf(name) {
    const module = this.#checker.getSymbolOfSourceFile(this.#modules.get(name) ?? "");
    return module ? this.#checker.getExportsOfModule(module) : [];
  }

  /** @param {{ path: string } | undefined} declaration */
  folderOf(declaration) {
    // The compiler folds the case of a path where the file system does.
    const path = declaration?.path.toLowerCase();
    return this.#folders.find((folder) => path?.startsWith(slashed(`${folder}/dist/`).toLowerCase()));
  }

  /** @param {TypeSymbol | undefined} symbol */
  declares = (symbol) => symbol?.declarations.some((one) => this.folderOf(one) !== undefined) ?? false;

  /**
   * What a value of this type can be, if all of that is Pi's.
   * @param {Type | undefined} type
   * @returns {readonly Type[] | undefined}
   */
  partsOf(type) {
    const present = type?.getNonNullableType();
    const parts = present?.isUnionType() ? present.getTypes() : present ? [present] : [];
    return parts.length > 0 && parts.every((part) => this.#isPis(part)) ? parts : undefined;
  }

  /** @type {(type: Type) => boolean} */
  #isPis(type) {
    if (type.isIntersectionType()) return type.getTypes().every((part) => this.#isPis(part));
    const alias = type.getAliasSymbol();
    const [whole] = /^(Omit|Pick|Partial|Required|Readonly)$/.test(alias?.name ?? "")
      ? type.getAliasTypeArguments()
      : [];
    return whole ? this.#isPis(whole) : this.declares(alias) || this.declares(type.getSymbol());
  }

  /**
   * Whether one of Pi's classes that passes for this type has the member, as the whole of a read-only view does.
   * @param {Type} type
   * @param {string} name
   */
  mayHave(type, name) {
    if ((type.getSymbol()?.flags ?? 0) & (ts.SymbolFlags.Class | ts.SymbolFlags.ValueModule)) return false;
    const checker = this.#checker;
    this.#classes ??= [...this.#modules.keys()]
      .filter((module) => module.startsWith("@earendil-works/"))
      .flatMap((module) => this.exportsOf(module))
      .map((symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol))
      .filter(({ flags }) => flags & ts.SymbolFlags.Class)
      .map((symbol) => checker.getDeclaredTypeOfSymbol(symbol));
    return this.#classes.some((one) => one.getProperty(name) && checker.isTypeAssignableTo(one, type));
  }

  /**
   * Whether a write fails at run time. `readonly` by itself binds only the compiler.
   * @param {TypeSymbol} property
   */
  hasOnlyAGetter({ name, flags, declarations: [declaration] }) {
    if (flags & ts.SymbolFlags.GetAccessor) return true;
    const folder = this.folderOf(declaration);
    if (!folder || declaration?.kind !== ast.SyntaxKind.PropertySignature) return false;
    return globSync("dist/**/*.js", { cwd: folder, exclude: (path) => path.endsWith("bundle") }).some((file) => {
      const source = readFileSync(join(folder, file), "utf8");
      return source.includes(` get ${name}() {`) && !source.includes(` set ${name}(`);
    });
  }

  /**
   * The texts that a parameter takes, if it takes no others.
   * @param {Type} type
   */
  textsOf(type) {
    const parts = type.isUnionType() ? type.getTypes() : [type];
    const texts = parts.flatMap((part) => (part.isStringLiteralType() ? part.value : []));
    return texts.length === parts.length ? texts : undefined;
  }

  /** @type {(type: string, member: string) => TypeSymbol | undefined} */
  memberOf(type, member) {
    const checker = this.#checker;
    const exported = this.exportsOf("@earendil-works/pi-coding-agent").find(({ name }) => name === type);
    return exported && checker.getDeclaredTypeOfSymbol(checker.getAliasedSymbol(exported)).getProperty(member);
  }

  /** The events that an extension can listen for. */
  events() {
    const checker = this.#checker;
    const on = this.memberOf("ExtensionAPI", "on");
    const signatures = on ? checker.getTypeOfSymbol(on).getCallSignatures() : [];
    const events = signatures.flatMap((signature) => this.textsOf(checker.getParameterType(signature, 0)) ?? []);
    if (events.length === 0) throw new Error("Pi's types name no events");
    return [...new Set(events)];
  }
}
