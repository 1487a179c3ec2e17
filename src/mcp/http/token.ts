import { configError, messageOf, usageError } from "../../base/errors.ts";
import { parentFolder, realPathOf, removeIfPresent, statOrNothing } from "../../base/files.ts";
import { variableName } from "../../base/platform.ts";
import { decode } from "../../base/text/encoding.ts";
import { addKnownSecret } from "../../base/text/secrets/known_secrets.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import { type Environment, hailHome, isOpenToOthers } from "../../config/environment.ts";

const SHORTEST_BYTES = 32;
const RULE = `at least ${SHORTEST_BYTES} ASCII characters with no space`;

export interface BearerToken {
  readonly value: string;
  /** Where it is kept, which is safe to print. */
  readonly place: string;
}

function isToken(text: string): boolean {
  return text.length >= SHORTEST_BYTES && /^[!-~]+$/.test(text);
}

/** The file appears whole or not at all, so two servers that start at once agree on the token. */
function generateInto(path: string): void {
  Deno.mkdirSync(parentFolder(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomHex(8)}`;
  try {
    Deno.writeTextFileSync(draft, `${randomHex(2 * SHORTEST_BYTES)}\n`, { createNew: true, mode: 0o600 });
    Deno.linkSync(draft, path);
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  } finally {
    removeIfPresent(draft);
  }
}

function storedToken(path: string, environment: Environment): string {
  if (!statOrNothing(path)) generateInto(path);
  try {
    const { isFile, mode } = Deno.statSync(path);
    if (isFile && isOpenToOthers(realPathOf(path), mode, environment)) {
      throw new Error("it is open to other users");
    }
    const value = (isFile && decode(Deno.readFileSync(path))?.trim()) || "";
    if (!isToken(value)) throw new Error(`it does not hold ${RULE}`);
    return value;
  } catch (cause) {
    const remedy = "Delete it to get a new one, or use --token-env.";
    throw configError(`cannot use the token in ${path}: ${messageOf(cause)}. ${remedy}`, { cause });
  }
}

/** The token in `variable`, or else the one in hail's home, made on first use. No error quotes it. */
export function bearerToken(variable: string | undefined, environment: Environment): BearerToken {
  if (variable === undefined) {
    const place = `${hailHome(environment)}/serve.token`;
    return { value: storedToken(place, environment), place };
  }
  const value = environment.variables[variableName(variable)]?.trim() ?? "";
  if (isToken(value)) {
    addKnownSecret(value);
    return { value, place: `$${variable}` };
  }
  // The name is left out, because `--token-env $NAME` puts the token itself in its place.
  throw usageError(
    `the variable that --token-env names ${value ? "holds no usable token" : "is not set"}. ` +
      `Set it to ${RULE}, such as from: openssl rand -hex 32`,
  );
}
