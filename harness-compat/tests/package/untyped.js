const factory = (api) => {
  api.on("session_switch", () => {}); // session_switch
  api.on("session_start", (_event, ctx) => ctx.ui.goneInJavaScript()); // goneInJavaScript
};

export { factory as default };
