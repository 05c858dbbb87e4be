// Checks a package against Pi's own types, and prints what it names that Pi lacks. It runs none of the package.
import { relative } from "node:path";
import { ast, files, packageFolder, piFolder, slashed, ts } from "./compiler.mjs";
import { Misses } from "./misses.mjs";
import { PiTypes } from "./pi-types.mjs";
import { entryFiles, gather } from "./sources.mjs";
import { heavyLibraries, suppliedModules } from "./supplied.mjs";

/** Without `strict`, unions do not narrow. @type {Parameters<InstanceType<typeof ts.API>["createProgram"]>[1]} */
const OPTIONS = {
  strict: true,
  noImplicitAny: false,
  allowJs: true,
  checkJs: true,
  noEmit: true,
  skipLibCheck: true,
  allowImportingTsExtensions: true,
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  moduleDetection: ts.ModuleDetectionKind.Force,
  jsx: ts.JsxEmit.Preserve,
  lib: ["lib.esnext.d.ts"],
};

const api = new ts.API({ cwd: piFolder });
const resolver = api.createModuleResolver(OPTIONS);
const supplied = suppliedModules(resolver);
const { texts, resolutions } = gather(api, await entryFiles(), supplied);
const nodeTypes = resolver.resolveTypeReferenceDirective("node", `${piFolder}/index.ts`).resolvedTypeReferenceDirective;
const rootFiles = [
  ...texts.keys(),
  ...supplied.values(),
  ...(nodeTypes?.resolvedFileName ? [nodeTypes.resolvedFileName] : []),
];
const moduleResolver = api.createModuleResolver(OPTIONS, {
  moduleResolutions: { fallback: "resolve", entries: resolutions },
});
const [program] = api.createSnapshot({
  fileSystem: files.createFileSystemLayer([...texts], { removedPaths: heavyLibraries(supplied) }),
  createPrograms: [{ rootFiles, compilerOptions: OPTIONS, options: { moduleResolver } }],
}).operation.createdPrograms;

const pi = new PiTypes(program, supplied);
const reader = new Misses(program.getProject().checker, pi);
const complaints = texts.size > 0 ? program.getSemanticDiagnostics([...texts.keys()]) : [];
const misses = complaints.flatMap(({ code, fileName, pos }) => {
  const read = reader.readerOf(code);
  const source = read && fileName ? program.getSourceFile(fileName) : undefined;
  return read && source ? read(ast.getTokenAtPosition(source, pos)) : [];
});
const reports = misses
  .filter(({ kind, name }) => kind !== "member" || !reader.added.has(name))
  .map(({ node, ...miss }) => {
    const source = node.getSourceFile();
    const line = source.text.slice(0, node.getStart()).split("\n").length;
    return { ...miss, site: `${slashed(relative(packageFolder, source.fileName))}:${line}` };
  });
const survey = { misses: reports, events: pi.events(), files: texts.size };
api.close();
process.stdout.write(JSON.stringify(survey));
