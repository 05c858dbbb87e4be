// Makes the certificate that the mock of HTTP shows for a host. Node can read certificates, but cannot write them.

import { generateKeyPairSync, sign } from "node:crypto";
import { isIP } from "node:net";

/** @typedef {{ cert: string, key: string }} Certificate */

/** One value in DER, the encoding of X.509. @type {(tag: number, ...parts: Buffer[]) => Buffer} */
function der(tag, ...parts) {
  const content = Buffer.concat(parts);
  const { length } = content;
  const size = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
  return Buffer.concat([Buffer.from([tag, ...size]), content]);
}

const sequence = der.bind(undefined, 0x30);
/** @param {string} hex */
const identifier = (hex) => der(0x06, Buffer.from(hex, "hex"));

const ECDSA_WITH_SHA256 = sequence(identifier("2a8648ce3d040302"));
const COMMON_NAME = identifier("550403");
const ALTERNATIVE_NAMES = identifier("551d11");
const VERSION_3 = der(0xa0, der(0x02, Buffer.from([2])));
const SERIAL_NUMBER = der(0x02, Buffer.from([1]));
const VALIDITY = sequence(der(0x17, Buffer.from("700101000000Z")), der(0x18, Buffer.from("99991231235959Z")));
const LONGEST_COMMON_NAME = 64;

/** @param {string} address */
function bytesOf(address) {
  if (isIP(address) === 4) return Buffer.from(address.split(".").map(Number));
  const halves = new URL(`http://[${address.split("%")[0]}]`).hostname.slice(1, -1).split("::");
  const [start = "", end = ""] = halves.map((half) => half.replace(/:?(\w+)/g, (_, group) => group.padStart(4, "0")));
  return Buffer.from(start.padEnd(32 - end.length, "0") + end, "hex");
}

/** @type {import("node:crypto").KeyPairKeyObjectResult | undefined} */
let keys;

/**
 * A certificate that is signed with its own key.
 * @param {string} host A name or an address.
 * @returns {Certificate}
 */
export function certificateFor(host) {
  keys ??= generateKeyPairSync("ec", { namedCurve: "P-256" });
  const commonName = der(0x0c, Buffer.from(host.slice(0, LONGEST_COMMON_NAME)));
  const name = sequence(der(0x31, sequence(COMMON_NAME, commonName)));
  const names = sequence(isIP(host) ? der(0x87, bytesOf(host)) : der(0x82, Buffer.from(host)));
  const publicKey = keys.publicKey.export({ type: "spki", format: "der" });
  const extensions = der(0xa3, sequence(sequence(ALTERNATIVE_NAMES, der(0x04, names))));
  const signed = sequence(VERSION_3, SERIAL_NUMBER, ECDSA_WITH_SHA256, name, VALIDITY, name, publicKey, extensions);
  const signature = der(0x03, Buffer.from([0]), sign("sha256", signed, keys.privateKey));
  const lines = sequence(signed, ECDSA_WITH_SHA256, signature)
    .toString("base64")
    .replace(/.{1,64}/g, "$&\n");
  return {
    cert: `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`,
    key: String(keys.privateKey.export({ type: "pkcs8", format: "pem" })),
  };
}
