// Reads, in each of the compiler's complaints, whether the code names something that Pi lacks.
import { ast, unwrapped } from "./compiler.mjs";
import { isBehindATest, isGuarded, referencesTo } from "./guards.mjs";

/** @typedef {import("typescript/ast").Node} Node */
/** @typedef {import("typescript/sync").Type} Type */
/**
 * @typedef {object} Miss
 * @property {"export" | "member" | "option" | "event" | "keyBinding" | "write"} kind
 * @property {string} name
 * @property {string} owner What lacks it.
 * @property {string[]} known The names that there are.
 * @property {boolean} isGuarded The code allows for its absence.
 * @property {Node} node
 */

const ASSIGNMENTS = [
  ast.SyntaxKind.EqualsToken,
  ast.SyntaxKind.QuestionQuestionEqualsToken,
  ast.SyntaxKind.BarBarEqualsToken,
];

/** @param {readonly { name: string }[]} symbols */
const namesOf = (symbols) => [...new Set(symbols.map(({ name }) => name))].filter((name) => /^[a-z$]/i.test(name));

export class Misses {
  #checker;
  #pi;
  /** The members that the package puts on Pi's objects itself. @type {Set<string>} */
  added = new Set();

  /**
   * @param {import("typescript/sync").Checker} checker
   * @param {import("./pi-types.mjs").PiTypes} pi
   */
  constructor(checker, pi) {
    this.#checker = checker;
    this.#pi = pi;
  }

  /**
   * By the compiler's code for a complaint, what reads the token at which it starts.
   * @param {number} code
   * @returns {((token: Node) => Miss[]) | undefined}
   */
  readerOf(code) {
    if ([2305, 2459, 2460, 2614, 2724].includes(code)) return (token) => this.#export(token);
    if ([2339, 2551, 2568].includes(code)) return (token) => this.#member(token);
    if ([2353, 2561].includes(code)) return (token) => this.#options(token);
    if ([2345, 2769].includes(code)) return (token) => [...this.#text(token), ...this.#options(token)];
    return code === 2540 ? (token) => this.#write(token) : undefined;
  }

  /** @type {(token: Node) => Miss[]} */
  #export(token) {
    const specifier = token.parent;
    if (!ast.isImportSpecifier(specifier)) return [];
    const owner = Reflect.get(specifier.parent.parent.parent, "moduleSpecifier")?.text;
    if (!this.#pi.isModule(owner)) return [];
    const known = namesOf(this.#pi.exportsOf(owner));
    // Pi's compiler drops an import that only types use.
    return this.#atEachUse(specifier.name, { kind: "export", name: token.getText(), owner, known });
  }

  /** @type {(declared: import("typescript/ast").Identifier, miss: Omit<Miss, "node" | "isGuarded">) => Miss[]} */
  #atEachUse(declared, miss) {
    return referencesTo(declared).map((node) => ({ ...miss, node, isGuarded: isGuarded(node, declared.text) }));
  }

  /** @type {(token: Node) => Miss[]} */
  #member(token) {
    const [use, name] = [token.parent, token.getText()];
    const holder = ast.isPropertyAccessExpression(use)
      ? use.expression
      : ast.isBindingElement(use)
        ? use.parent
        : undefined;
    const parts = holder && this.#pi.partsOf(this.#checker.getTypeAtLocation(holder));
    if (!holder || !parts || parts.some((part) => part.getProperty(name) || this.#pi.mayHave(part, name))) return [];
    const { parent } = use;
    if (ast.isBinaryExpression(parent) && parent.left === use && ASSIGNMENTS.includes(parent.operatorToken.kind)) {
      this.added.add(name);
      return [];
    }
    const miss = /** @type {const} */ ({ kind: "member", name, ...this.#describe(parts) });
    const isOfCommands = miss.owner === "ExtensionContext" && this.#pi.memberOf("ExtensionCommandContext", name);
    if (isOfCommands && this.#mayComeFromACommand(holder)) return [];
    if (!ast.isBindingElement(use)) return [{ ...miss, node: token, isGuarded: isGuarded(use, name) }];
    return use.name && ast.isIdentifier(use.name) && !use.initializer ? this.#atEachUse(use.name, miss) : [];
  }

  /**
   * Whether a context has its type from the package's own annotation, outside a handler of events and a tool.
   * @param {Node} context
   */
  #mayComeFromACommand(context) {
    const declaration = this.#checker.getSymbolAtLocation(context)?.valueDeclaration?.resolve();
    if (!declaration || !Reflect.get(declaration, "type")) return false;
    if (!ast.isParameterDeclaration(declaration)) return true;
    const { parent: owner } = declaration;
    const isAHandler = ast.isCallExpression(owner.parent) && /\.on$/.test(owner.parent.expression.getText());
    const named = ast.isPropertyAssignment(owner.parent) ? owner.parent : owner;
    return !isAHandler && Reflect.get(named, "name")?.text !== "execute";
  }

  /** @param {readonly Type[]} parts */
  #describe(parts) {
    const names = parts.map((part) => (part.getAliasSymbol() ?? part.getSymbol())?.name ?? "");
    const [owner = ""] = new Set(names).size === 1 ? names.filter((name) => /^[a-z]\w*$/i.test(name)) : [];
    return { owner, known: namesOf(parts.flatMap((part) => part.getProperties())) };
  }

  /**
   * The compiler names only the first key that is too many.
   * @type {(token: Node) => Miss[]}
   */
  #options(token) {
    const literal = token.parent.parent;
    if (!literal || !ast.isObjectLiteralExpression(literal)) return [];
    let argument = literal.parent;
    while (ast.isPropertyAssignment(argument) || ast.isObjectLiteralExpression(argument)) argument = argument.parent;
    if (!ast.isCallExpression(argument) && !ast.isNewExpression(argument)) return [];
    if (!this.#pi.folderOf(this.#checker.getResolvedSignature(argument).declaration)) return [];
    const parts = this.#pi.partsOf(this.#checker.getContextualType(literal));
    if (!parts || parts.some((part) => part.getStringIndexType())) return [];
    const { known } = this.#describe(parts);
    const owner = argument.expression.getText().split(".").at(-1) ?? "";
    return literal.properties.flatMap((property) => {
      const name = Reflect.get(property, "name")?.text;
      if (name === undefined || parts.some((part) => part.getProperty(name))) return [];
      return { kind: "option", name, owner, known, node: property, isGuarded: isBehindATest(argument, name) };
    });
  }

  /**
   * An event or a key binding, which is named in text.
   * @type {(token: Node) => Miss[]}
   */
  #text(token) {
    const call = token.parent;
    if (!ast.isStringLiteralLikeNode(token) || !ast.isCallExpression(call)) return [];
    const index = call.arguments.findIndex(({ pos }) => pos === token.pos);
    const signatures = this.#checker
      .getTypeAtLocation(unwrapped(call.expression))
      .getNonNullableType()
      .getCallSignatures();
    const parameter = signatures[0]?.declaration?.resolve();
    if (!this.#pi.folderOf(signatures[0]?.declaration) || !parameter) return [];
    const isEvent =
      Reflect.get(parameter.parent, "name")?.text === "ExtensionAPI" && Reflect.get(parameter, "name")?.text === "on";
    const isKeyBinding = /^(App)?Keybinding$/.test(Reflect.get(parameter, "parameters")?.[index]?.type?.getText());
    const known = signatures.flatMap((one) => this.#pi.textsOf(this.#checker.getParameterType(one, index)) ?? []);
    const name = token.text;
    if (!(isEvent || isKeyBinding) || known.length === 0 || known.includes(name)) return [];
    const kind = isEvent ? "event" : "keyBinding";
    return [{ kind, name, owner: "", known, node: token, isGuarded: isBehindATest(call, name) }];
  }

  /** @type {(token: Node) => Miss[]} */
  #write(token) {
    const use = token.parent;
    if (!ast.isPropertyAccessExpression(use)) return [];
    const parts = this.#pi.partsOf(this.#checker.getTypeAtLocation(use.expression));
    const [name, property] = [use.name.text, parts?.[0]?.getProperty(use.name.text)];
    if (!parts || !property || !this.#pi.hasOnlyAGetter(property)) return [];
    return [
      {
        kind: "write",
        name,
        owner: this.#describe(parts).owner,
        known: [],
        node: token,
        isGuarded: isBehindATest(use, ""),
      },
    ];
  }
}
