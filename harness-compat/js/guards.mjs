// Tells a use of a name that expects it to be there from one that allows for a Pi without it.
import { ast, isWrapper, nodesIn, unwrapped } from "./compiler.mjs";

/** @typedef {import("typescript/ast").Node} Node */

const { SyntaxKind: Kind } = ast;
const CHOICES = [Kind.AmpersandAmpersandToken, Kind.BarBarToken, Kind.QuestionQuestionToken];
const EQUALITIES = [
  Kind.EqualsEqualsToken,
  Kind.EqualsEqualsEqualsToken,
  Kind.ExclamationEqualsToken,
  Kind.ExclamationEqualsEqualsToken,
];
/** How many variables and functions are followed from a condition or a value. */
const MOST_HOPS = 2;

/**
 * @param {Node} use An expression that gives what Pi lacks.
 * @param {string} name
 * @returns {boolean}
 */
export function isGuarded(use, name, hops = MOST_HOPS) {
  if (isTested(use) || isBehindATest(use, name)) return true;
  const { parent } = outermost(use);
  if (hops === 0 || !ast.isVariableDeclaration(parent) || !ast.isIdentifier(parent.name)) return false;
  const alias = parent.name.text;
  return referencesTo(parent.name).every((reference) => isGuarded(reference, alias, hops - 1));
}

/**
 * Where a declared name is used as a value, within the block that declares it.
 * @param {import("typescript/ast").Identifier} declared
 */
export function referencesTo(declared) {
  const scope = ancestors(declared).find((node) => Reflect.get(node, "statements") || Reflect.get(node, "parameters"));
  return nodesIn(scope ?? declared).filter((node) => {
    if (!ast.isIdentifier(node) || node.text !== declared.text || node.pos === declared.pos) return false;
    const { parent } = node;
    const isLabel = Reflect.get(parent, "name") === node || Reflect.get(parent, "propertyName") === node;
    if (isLabel && !ast.isShorthandPropertyAssignment(parent)) return false;
    const isBaseClass =
      ast.isHeritageClause(parent.parent) &&
      parent.parent.token === Kind.ExtendsKeyword &&
      ast.isClassLikeDeclaration(parent.parent.parent);
    return isBaseClass || !ancestors(node).some(ast.isTypeNode);
  });
}

/** @type {(node: Node) => Node[]} */
const ancestors = (node) => (node.parent ? [node.parent, ...ancestors(node.parent)] : []);

/** @type {(node: Node) => Node} */
const outermost = (node) => (isWrapper(node.parent) ? outermost(node.parent) : node);

/**
 * Whether the code asks if there is such a value, or has something else for when there is none.
 * @param {Node} use
 * @returns {boolean}
 */
function isTested(use) {
  const node = outermost(use);
  const { parent } = node;
  if (ast.isBinaryExpression(parent)) {
    const { kind } = parent.operatorToken;
    if (CHOICES.includes(kind))
      return parent.left === node || kind !== Kind.AmpersandAmpersandToken || isTested(parent);
    const other = parent.left === node ? parent.right : parent.left;
    return EQUALITIES.includes(kind) && /^(undefined|null|void 0)$/.test(other.getText());
  }
  if (ast.isPrefixUnaryExpression(parent)) return parent.operator === Kind.ExclamationToken;
  if (ast.isCallExpression(parent) && /^(Boolean|Array\.isArray)$/.test(parent.expression.getText())) return true;
  const isOptional = Reflect.get(parent, "questionDotToken") && Reflect.get(parent, "expression") === node;
  return Boolean(isOptional) || ast.isTypeOfExpression(parent) || conditionOf(parent) === node;
}

/** @type {(node: Node) => Node | undefined} */
function conditionOf(node) {
  if (ast.isIfStatement(node) || ast.isWhileStatement(node)) return node.expression;
  if (ast.isConditionalExpression(node)) return node.condition;
  return ast.isBinaryExpression(node) && CHOICES.includes(node.operatorToken.kind) ? node.left : undefined;
}

/**
 * Whether the code gets here only after asking what this Pi has, or tries just this and has a way out.
 * @param {Node} use
 * @param {string} name
 */
export function isBehindATest(use, name) {
  const receiver = ast.isPropertyAccessExpression(use) ? unwrapped(use.expression).getText() : undefined;
  const asks = (/** @type {Node | undefined} */ condition, isOtherwise = true) =>
    condition !== undefined && asksAboutPi(condition, name, isOtherwise ? receiver : undefined, MOST_HOPS);
  return [use, ...ancestors(use)].some((node) => {
    const { parent } = node;
    if (!parent) return false;
    if (ast.isTryStatement(parent))
      return node === parent.tryBlock ? isLoneAttempt(parent, use) : ast.isCatchClause(node);
    if (conditionOf(parent) !== node && asks(conditionOf(parent))) return true;
    /** @type {Node[]} */
    const earlier = [...(Reflect.get(parent, "statements") ?? [])].filter(({ end }) => end <= node.pos);
    return earlier.some(
      (statement) => ast.isIfStatement(statement) && leaves(statement.thenStatement) && asks(statement.expression),
    );
  });
}

/** @type {(attempt: import("typescript/ast").TryStatement, use: Node) => boolean} */
function isLoneAttempt({ tryBlock, catchClause }, use) {
  const isDeferred = ancestors(use).some((node) => node.pos > tryBlock.pos && ast.isFunctionLikeDeclaration(node));
  // A clause that looks at the error is reporting it.
  return (
    !isDeferred && tryBlock.statements.length === 1 && catchClause !== undefined && !catchClause.variableDeclaration
  );
}

/** @param {Node} statement */
function leaves(statement) {
  const last = ast.isBlock(statement) ? statement.statements.at(-1) : statement;
  return [Kind.ReturnStatement, Kind.ThrowStatement, Kind.ContinueStatement, Kind.BreakStatement].includes(
    last?.kind ?? Kind.Unknown,
  );
}

/**
 * Whether a condition names the member, Pi's version, or the presence of another member of the same object.
 * @type {(condition: Node, name: string, receiver: string | undefined, hops: number) => boolean}
 */
function asksAboutPi(condition, name, receiver, hops) {
  const isReceiver = (/** @type {Node} */ node) => unwrapped(node).getText() === receiver;
  const isAskedFor = (/** @type {Node} */ node) => isTested(node) || outermost(node) === condition;
  return nodesIn(condition).some((node) => {
    if (ast.isStringLiteral(node)) return node.text === name;
    if (ast.isBinaryExpression(node)) return node.operatorToken.kind === Kind.InKeyword && isReceiver(node.right);
    if (ast.isPropertyAccessExpression(node)) {
      const { parent } = outermost(node);
      const isProbe =
        ast.isTypeOfExpression(parent) || (ast.isCallExpression(parent) && parent.questionDotToken !== undefined);
      return (isProbe && isReceiver(node.expression)) || (node.name.text === name && isAskedFor(node));
    }
    if (!ast.isIdentifier(node)) return false;
    if (/^(pi_?)?version$/i.test(node.text) || (node.text === name && isAskedFor(node))) return true;
    const definition = hops > 0 && Reflect.get(node.parent, "name") !== node ? definitionOf(node) : undefined;
    return definition !== undefined && asksAboutPi(definition, name, receiver, hops - 1);
  });
}

/**
 * The value of a variable, or the body of a function, that an enclosing block declares.
 * @param {import("typescript/ast").Identifier} name
 * @returns {Node | undefined}
 */
function definitionOf(name) {
  /** @type {Node[]} */
  const statements = ancestors(name).flatMap((node) => [...(Reflect.get(node, "statements") ?? [])]);
  /** @type {any} */
  const declaration = statements
    .flatMap((one) =>
      ast.isVariableStatement(one) ? /** @type {Node[]} */ ([...one.declarationList.declarations]) : [one],
    )
    .find((one) => Reflect.get(one, "name")?.text === name.text);
  return declaration?.initializer ?? declaration?.body;
}
