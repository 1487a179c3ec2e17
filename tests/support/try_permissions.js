// Preloaded into hail. As the process ends, it tries each permission for real, and writes down what was allowed.

const ATTEMPTS = {
  run: () => new Deno.Command("/bin/sh", { args: ["-c", ":"] }).outputSync(),
  net: () => Deno.listen({ hostname: "127.0.0.1", port: 0 }).close(),
  ffi: () => Deno.UnsafePointer.of(new Uint8Array(1)),
};

function isAllowed(attempt) {
  try {
    attempt();
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.NotCapable) return false;
    throw error;
  }
}

addEventListener("unload", () => {
  const allowed = Object.keys(ATTEMPTS).filter((name) => isAllowed(ATTEMPTS[name]));
  const file = Deno.args[0] === "_task" ? "allowed-to-worker" : "allowed";
  Deno.writeTextFileSync(`${Deno.env.get("HOME")}/${file}`, allowed.join(" "));
});
