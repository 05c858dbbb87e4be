// Lets only those tools run that say that they change nothing.
export default function (pi) {
  pi.on("tool_call", ({ toolName }) => {
    const { annotations } = pi.getAllTools().find(({ name }) => name === toolName);
    return annotations?.readOnlyHint ? undefined : { block: true, reason: "it may change something" };
  });
}
