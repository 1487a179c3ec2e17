/**
 * hail asks AI agents, on this machine or over SSH. Run this module to use the command line.
 *
 * @module
 */

export { type ErrorKind, EXIT_CODES, HailError } from "./src/errors.ts";

if (import.meta.main) {
  const { main } = await import("./src/cli/main.ts");
  Deno.exit(await main(Deno.args, Deno.env.toObject()));
}
