// `.ci/publish`, with the real npm and a registry on loopback. One Pi is enough: none is started.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { exits, folderWith, notOnWindows } from "./support.mjs";

const { REPOSITORY } = process.env;
const { version } = JSON.parse(readFileSync(join(REPOSITORY, "npm/package.json"), "utf8"));
const BINARY = "pi-harness-linux-x64";

function tarballs() {
  const out = folderWith({});
  for (const manifest of [{ name: BINARY }, { name: "pi-harness", optionalDependencies: { [BINARY]: version } }]) {
    const folder = folderWith({ "package/package.json": JSON.stringify({ ...manifest, version }) });
    execFileSync("tar", ["-czf", join(out, `${manifest.name}-${version}.tgz`), "-C", folder, "package"]);
  }
  return out;
}

async function startRegistry(t) {
  const registry = { packages: new Map(), refused: undefined };
  const server = createServer(async (request, response) => {
    const name = request.url.slice(1);
    const answer = (status, body = {}) => response.writeHead(status).end(JSON.stringify(body));
    if (request.method === "GET") return answer(registry.packages.has(name) ? 200 : 404, registry.packages.get(name));
    if (name === registry.refused || registry.packages.has(name)) return answer(403);
    registry.packages.set(name, await json(request));
    answer(200);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close());
  const address = `//127.0.0.1:${server.address().port}/`;
  const home = folderWith({ npmrc: `${address}:_authToken=test\nupdate-notifier=false\n` });
  const inherited = Object.keys(process.env).filter((name) => /^npm_config_|_proxy$|^GITHUB_ACTIONS$/i.test(name));
  const env = {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    npm_config_registry: `http:${address}`,
    npm_config_userconfig: join(home, "npmrc"),
    npm_config_cache: join(home, "cache"),
  };
  const publish = (code, folder) => exits(code, join(REPOSITORY, ".ci/publish"), [folder], home, env);
  return Object.assign(registry, { publish });
}

test(
  "a release that stopped halfway is finished by a second run, with the binary first",
  notOnWindows("the release script runs on Linux"),
  async (t) => {
    const [registry, folder] = [await startRegistry(t), tarballs()];
    registry.refused = "pi-harness";
    assert.match(await registry.publish(1, folder), /403/);

    registry.refused = undefined;
    assert.match(await registry.publish(0, folder), /linux-x64@\S+ is published already/);

    assert.deepEqual([...registry.packages.keys()], [BINARY, "pi-harness"]);
  },
);

test(
  "nothing is published while a platform's binary is missing",
  notOnWindows("the release script runs on Linux"),
  async (t) => {
    const [registry, folder] = [await startRegistry(t), tarballs()];
    rmSync(join(folder, `${BINARY}-${version}.tgz`));

    assert.match(await registry.publish(1, folder), /linux-x64-\S+ is missing, so nothing was published/);

    assert.equal(registry.packages.size, 0);
  },
);
