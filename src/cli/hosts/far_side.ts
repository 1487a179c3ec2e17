// `hail _on`: runs one command for a hail on another machine.

import { usageError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { parseJson } from "../../base/text/json.ts";
import { homeId } from "../../calls/hosts/home_id.ts";
import { RELAYED_REQUEST, type RelayFrame } from "../../calls/hosts/protocol.ts";
import { RELAY_COMMAND, RELAYED_COMMANDS } from "../../calls/hosts/relayed_commands.ts";
import { isCallerVariable } from "../../config/agent_markers.ts";
import { type Environment, userHome } from "../../config/environment.ts";
import { ownProgram } from "../../setup/own_command.ts";
import type { Host } from "../context.ts";
import type { OutputStream, Streams, Terminal } from "../terminal.ts";

function programFromHome(environment: Environment): string {
  const [program, home] = [ownProgram() ?? "hail", `${userHome(environment)}/`];
  return program.startsWith(home) ? program.slice(home.length) : program;
}

function inputOf(text: string): Streams["stdin"] {
  let unread = new TextEncoder().encode(text);
  return {
    isTerminal: () => false,
    read(buffer) {
      const piece = unread.subarray(0, buffer.length);
      buffer.set(piece);
      unread = unread.subarray(piece.length);
      return Promise.resolve(piece.length || null);
    },
  };
}

/** Reads the request, and gives its command line with a host that has the caller's identity and writes frames. */
export async function acceptRequest(
  host: Host,
  terminal: Terminal,
): Promise<{ args: string[]; host: Host }> {
  const { environment } = host;
  const send = (frame: RelayFrame): void => terminal.write(`${JSON.stringify(frame)}\n`);
  const request = RELAYED_REQUEST.safeParse(parseJson(await terminal.readInput()).value).data;
  if (!request) throw usageError(`hail ${RELAY_COMMAND} is for hail's own use. Use: hail COMMAND --on HOST`);
  const { args, input = "", columns } = request;
  if (!RELAYED_COMMANDS.has(args[0] ?? "")) {
    throw usageError(`"${excerpt(args[0] ?? "", 40)}" cannot be run from another machine.`);
  }
  send({ hello: { home: homeId(environment), program: programFromHome(environment) } });

  const framed = (name: "stdout" | "stderr"): OutputStream => ({
    isTerminal: () => name === "stdout" && columns !== undefined,
    writeSync(bytes) {
      send({ [name]: new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes) });
      return bytes.length;
    },
  });
  const identity = Object.entries(request.variables).filter(([name]) => isCallerVariable(name));
  // The near side would remove any styles.
  const variables = { ...environment.variables, ...Object.fromEntries(identity), TERM: "dumb" };
  const streams = { stdin: inputOf(input), stdout: framed("stdout"), stderr: framed("stderr"), columns };
  return {
    args,
    host: { ...host, environment: { ...environment, variables }, streams: { ...host.streams, ...streams } },
  };
}
