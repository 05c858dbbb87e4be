interface Unused {
  keeps: "its lines";
}

export function deep(_unused?: Unused): never {
  throw new Error("deep trouble");
}
